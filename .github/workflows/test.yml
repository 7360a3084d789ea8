# Runs the Rust tests on each system. `.ci/run` has the other suites.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, windows-2025]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      # The fixtures must keep their bytes.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - run: cargo test --workspace --locked --no-fail-fast
