# Builds every package for a tag, and attaches them to a draft release. A person publishes it.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Linked against an old glibc, so that one binary suits old and new distributions. Not
          # static: for Arm, Rust cannot make a static binary that is position-independent.
          - target: x86_64-unknown-linux-gnu
            runner: ubuntu-24.04
          - target: aarch64-unknown-linux-gnu
            runner: ubuntu-24.04-arm
          - target: x86_64-apple-darwin
            runner: macos-15-intel
          - target: aarch64-apple-darwin
            runner: macos-15
          - target: x86_64-pc-windows-msvc
            runner: windows-2025
            flags: -C target-feature=+crt-static
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v5
      - if: runner.os != 'Linux'
        run: cargo build --release --locked --package crumbtrail --target "$TARGET"
      - if: runner.os == 'Linux'
        run: |
          python3 -m venv "$RUNNER_TEMP/zig"
          "$RUNNER_TEMP/zig/bin/pip" install cargo-zigbuild==0.24.1 ziglang==0.17.1
          export PATH=$RUNNER_TEMP/zig/bin:$PATH
          cargo zigbuild --release --locked --package crumbtrail --target "$TARGET.2.17"
          readelf --file-header "target/$TARGET/release/crumbs" | grep "Type: *DYN" # position-independent
      - name: Save a checkpoint and read it back
        run: |
          crumbs=$PWD/target/$TARGET/release/crumbs
          export CRUMBS_HOME=$RUNNER_TEMP/data
          "$crumbs" checkpoint --intent "Try the build" --next "read this back"
          "$crumbs" resume | grep "read this back"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            target/${{ matrix.target }}/release/crumbs
            target/${{ matrix.target }}/release/crumbs.exe
          if-no-files-found: error

  pack:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          path: built
      - name: Pack
        run: |
          python3 -m venv "$RUNNER_TEMP/tools"
          "$RUNNER_TEMP/tools/bin/pip" install --requirement packaging/requirements.txt
          chmod +x built/*/*
          binaries=()
          for binary in built/*/*; do binaries+=("$(basename "${binary%/*}")=$binary"); done
          "$RUNNER_TEMP/tools/bin/python" packaging/pack.py --out dist \
            --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME" "${binaries[@]}"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist
      - name: Draft the release
        if: github.ref_type == 'tag'
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          test -f "dist/crumbtrail-${GITHUB_REF_NAME#v}.tgz" # the tag is the version in Cargo.toml
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes dist/*
