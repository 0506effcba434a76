#!/usr/bin/env bash
# Lints the protos, if any of the named files is one.
set -euo pipefail
source scripts/lib.sh
[[ " $* " == *" proto/"* ]] || exit 0

buf=build/buf/node_modules/.bin/buf
if [[ ! -x $buf ]]; then
  need_node
  npm install --prefix build/buf --ignore-scripts --no-audit --no-fund --silent @bufbuild/buf@1.76.0 >&2
fi
"$buf" lint proto
"$buf" format --diff --exit-code proto
