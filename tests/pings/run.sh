#!/usr/bin/env bash
# A real agent keeps the stand-in's cache through a pause, on the real clock. It sleeps for 5.5 minutes.
set -euo pipefail
source scripts/lib.sh
build cli tests_pings
exec build/tests_pings "$@"
