#!/bin/sh
# Installs crumbs, its manual pages and its completions under ~/.local, or under CRUMBS_PREFIX.
# CRUMBS_RELEASE_URL names a mirror of the release's files.
set -eu

fail() {
    echo "error: $1" >&2
    exit 1
}

download() {
    if command -v curl >/dev/null; then
        curl -fsSL --retry 2 -o "$work/$1" "$url/$1"
    else
        wget -qO "$work/$1" "$url/$1"
    fi || fail "cannot download $url/$1"
}

checksum() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d' ' -f1
}

# place FOLDER FILE NAME: by a rename, since a hook may be running the old file.
place() {
    mkdir -p "$prefix/$1"
    cp "$2" "$prefix/$1/.$3.new"
    mv -f "$prefix/$1/.$3.new" "$prefix/$1/$3"
}

# All work is in here, so that a download that was cut short runs nothing.
main() {
    url=${CRUMBS_RELEASE_URL:-@RELEASE_URL@}
    prefix=${CRUMBS_PREFIX:-$HOME/.local}
    case "$(uname -s) $(uname -m)" in
    "Linux x86_64") target=x86_64-unknown-linux-gnu ;;
    "Linux aarch64" | "Linux arm64") target=aarch64-unknown-linux-gnu ;;
    "Darwin x86_64") target=x86_64-apple-darwin ;;
    "Darwin arm64") target=aarch64-apple-darwin ;;
    *) fail "there is no build for $(uname -sm); build it from a checkout, with scripts/quickstart" ;;
    esac
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    archive=crumbtrail-$target.tar.gz
    download SHA256SUMS
    download "$archive"
    grep -qxF "$(checksum "$work/$archive")  $archive" "$work/SHA256SUMS" ||
        fail "$archive does not match its checksum; nothing was installed"
    tar -xzf "$work/$archive" -C "$work"
    from=$work/crumbtrail-$target

    place bin "$from/crumbs" crumbs
    place share/bash-completion/completions "$from/completions/crumbs.bash" crumbs
    place share/zsh/site-functions "$from/completions/_crumbs" _crumbs
    place share/fish/vendor_completions.d "$from/completions/crumbs.fish" crumbs.fish
    mkdir -p "$prefix/share/man/man1"
    cp "$from"/man/*.1 "$prefix/share/man/man1"

    echo "Installed $("$prefix/bin/crumbs" --version) in $prefix/bin."
    case ":$PATH:" in
    *":$prefix/bin:"*) ;;
    *) echo "Add that folder to your PATH." ;;
    esac
    echo "To connect your agents, run: crumbs setup"
}

main
