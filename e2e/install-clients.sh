#!/bin/sh
# Installs the clients that package.json pins:  install-clients.sh FOLDER
#
# No client is started here. They only ever run under isolate.sh.
set -eu

folder=$(cd "$1" && pwd)
cp "$(dirname "$0")/package.json" "$folder"
cd "$folder"

install_hermes() {
    version=$(node -p 'require("./package.json").config.hermes')
    /usr/bin/python3 -m venv hermes &&
        hermes/bin/pip install --quiet --disable-pip-version-check "hermes-agent[mcp]==$version"
}
install_hermes &
hermes=$!

# No package may run its own scripts, except the one that links Claude Code's binary into place.
status=0
npm install --ignore-scripts --no-audit --no-fund --loglevel error &&
    node node_modules/@anthropic-ai/claude-code/install.cjs &&
    ln -sf "../opencode-linux-$(node -p process.arch)/bin/opencode" node_modules/.bin/opencode ||
    status=$?
wait "$hermes"
exit "$status"
