#!/bin/sh
# Run at a session's start when `crumbs` is not on PATH:  no-binary.sh FOLDER
#
# Says once how to get it, and remembers that in FOLDER. If it cannot remember, it says nothing.

told=$1/crumbtrail-told
[ -e "$told" ] && exit 0
{ mkdir -p "$1" && touch "$told"; } 2>/dev/null || exit 0

message="The Crumbtrail plugin is installed, but its program, crumbs, is not on PATH, so nothing is \
recorded. To get it, run 'cargo install --locked --path crates/crumbs' in a clone of the repository \
that the plugin came from, then start a new session."

printf '{"systemMessage":"%s","hookSpecificOutput":{"hookEventName":"SessionStart","additionalContext":"%s"}}\n' \
    "$message" "Tell the user this once, and go on with their request: $message"
