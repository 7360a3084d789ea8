#!/bin/sh
# Runs a command cut off from the machine:  isolate.sh CLIENTS ROOT COMMAND...
#
# It gets a loopback-only network, its own mounts and processes, and an empty environment.
# ROOT/home and ROOT/srv become /home and /srv, so nothing can reach the real home folder, and
# whatever a client leaves running dies with the command.
set -eu

here=$(cd "$(dirname "$0")" && pwd)

if [ "$1" != --inside ]; then
    as_root=
    [ "$(id -u)" -eq 0 ] || as_root=--map-root-user
    exec unshare $as_root --net --mount --pid --fork --kill-child --mount-proc "$0" --inside "$@"
fi

clients=$2 root=$3
shift 3
PATH=$PATH:/usr/sbin:/sbin
node=$(node -p process.execPath)

ip link set lo up
cd "$root"
mkdir -p home srv/e2e srv/clients srv/node
mount --bind -o ro "$here" srv/e2e
mount --bind -o ro "$clients" srv/clients
mount --bind -o ro "${node%/bin/node}" srv/node
mount --no-canonicalize --rbind srv /srv
mount --no-canonicalize --bind home /home
# An administrator's settings for the clients would change what they do.
for folder in /tmp /etc/claude-code /etc/codex /etc/gemini-cli; do
    if [ -d "$folder" ]; then mount -t tmpfs none "$folder"; fi
done
cd /srv/e2e
exec env -i PATH=/usr/bin:/bin LANG=C.UTF-8 "$@"
