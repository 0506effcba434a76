#!/usr/bin/env bash
# What each lever saves of a simulated bill. See docs/benchmarks.md.
#   ./dev bench savings [table] [keep-warm] [worst] [causes] [--seed=1000] [--hosts=4] [--sessions=60]
set -euo pipefail
source scripts/lib.sh
build tests_bench_savings
exec build/tests_bench_savings "$@"
