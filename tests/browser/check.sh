#!/usr/bin/env bash
# Drives the dashboard of a finished build in Chromium. Arguments go to Node's test runner.
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
need_packages_of tests/browser
failed=0
for file in tests/browser/*_test.js; do node "$@" "$file" || failed=1; done
exit $failed
