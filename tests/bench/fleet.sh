#!/usr/bin/env bash
# One server on one core, under simulated agents on real mutual-TLS streams. See docs/scaling.md.
#   ./dev bench fleet [sqlite] [postgres] [streams] [uploads] [ledger] [callers] [disk] [commands]
#                     [tools] [gates] [--agents=1000,10000] [--hosts=2000]
set -euo pipefail
source scripts/lib.sh
need postgresql
build cli tests_bench_fleet
exec build/tests_bench_fleet "$@"
