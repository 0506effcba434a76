#!/usr/bin/env bash
# `tools scan` beside ccusage, `tools audit`, and compaction. See docs/benchmarks.md.
# Arguments choose among scan, audit and compact.
set -euo pipefail
source tests/tools/install.sh
need time
exec bash scripts/isolated.sh node tests/tools/bench.js "$@"
