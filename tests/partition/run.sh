#!/usr/bin/env bash
# Real servers and agents in network namespaces, under partitions, kills, a full disk and a restore.
set -euo pipefail
source scripts/lib.sh
need iproute2 mount util-linux
build cli tests_partition

isolate=(unshare --net --mount)
((EUID == 0)) || isolate+=(--map-root-user)
exec "${isolate[@]}" build/tests_partition "$@"
