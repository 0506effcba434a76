#!/usr/bin/env bash
# Runs a command that starts other people's programs: with loopback alone, none of the caller's
# variables and an empty home, they can reach no provider and read nobody's transcripts.
set -euo pipefail
source scripts/lib.sh
in_conda || need iproute2 util-linux

home=$(mktemp -d)
trap 'rm -rf "$home"' EXIT
isolation=(--net)
((EUID == 0)) || isolation+=(--map-root-user)
unshare "${isolation[@]}" ip link >/dev/null ||
  { echo "dev: this needs a network namespace, and iproute2" >&2 && exit 77; }
unshare "${isolation[@]}" env -i HOME="$home" \
  PATH="$(dirname "$(node -p process.execPath)"):/usr/sbin:/usr/bin:/sbin:/bin" \
  sh -c 'ip link set lo up && exec "$@"' sh "$@"
