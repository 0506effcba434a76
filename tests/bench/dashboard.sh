#!/usr/bin/env bash
# How long Chromium takes to draw each page of a large sample fleet. See docs/benchmarks.md.
#   ./dev bench dashboard [HOSTS...]     (default: 10000)
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
need chromium fonts-dejavu-core
need_packages_of tests/browser
build cli tests_browser_fleet
exec node tests/browser/bench.js "$@"
