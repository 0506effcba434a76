#!/usr/bin/env bash
# How often an idle, joined agent wakes, and its memory. See docs/benchmarks.md.
#   ./dev bench idle [PROGRAM]
set -euo pipefail
source scripts/lib.sh
program=${1:-build/secateur}
(($# > 0)) || build cli
seconds=60

folder=$(mktemp -d)
trap 'jobs -p | xargs -r kill; wait; rm -rf "$folder"' EXIT
export SECATEUR_CONTEXT=$folder/server/admin.yaml
"$program" server --data "$folder/server" --listen 127.0.0.1:0 --http-listen 127.0.0.1:0 2>"$folder/log" &
until grep -qs 'gRPC on' "$folder/log"; do sleep 0.2; done
address=$(sed -n 's/.*gRPC on \([^,]*\),.*/\1/p' "$folder/log")
token=$("$program" tokens create 2>/dev/null)
"$program" agent --data "$folder/agent" --listen 127.0.0.1:0 --api-listen 127.0.0.1:0 \
  --join "$address" --token "$token" 2>/dev/null &
agent=$!

# Each time that a thread goes to sleep, it has woken before.
sleeps() {
  for thread in /proc/"$agent"/task/*; do
    echo "${thread##*/} $(cat "$thread/comm") $(awk '/^voluntary/ {print $2}' "$thread/status")"
  done
}
sleep 15
sleeps >"$folder/before"
sleep "$seconds"
sleeps | awk -v seconds="$seconds" '
  NR == FNR { before[$1] = $3; next }
  { rate = ($3 - before[$1]) / seconds; by_name[$2] += rate; all += rate }
  END {
    for (name in by_name) if (by_name[name] > 0) printf "%5.1f  %s\n", by_name[name], name
    printf "%5.1f  wake-ups a second in all\n", all
  }' "$folder/before" -
awk '/^(VmRSS|RssAnon):/ { printf "%5.1f  MB %s\n", $2 / 1024, $1 == "VmRSS:" ? "resident" : "of that its own" }' \
  /proc/"$agent"/status
