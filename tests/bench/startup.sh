#!/usr/bin/env bash
# How long a command takes from start to exit. See docs/benchmarks.md.
set -euo pipefail
source scripts/lib.sh
need hyperfine
build cli
request=tests/data/traffic/claude-code-default/01.json
exec hyperfine --shell=none --warmup 20 --runs 200 \
  'build/secateur --version' 'build/secateur --help' 'build/secateur completion bash -- li' \
  "build/secateur prune --remove Workflow $request"
