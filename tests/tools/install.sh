# shellcheck shell=bash
# What the suite and the benchmark of `secateur tools` both need.
source scripts/lib.sh
build cli
[[ tests/tools/node_modules/.package-lock.json -nt tests/tools/package-lock.json ]] ||
  npm ci --prefix tests/tools --ignore-scripts --no-audit --no-fund --silent
