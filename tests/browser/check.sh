#!/usr/bin/env bash
# Drives the dashboard of a finished build in Chromium. Arguments go to Node's test runner.
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
command -v "${FIREFOX:-${CHROMIUM:-chromium}}" >/dev/null ||
  { echo "dev: there is no chromium on PATH; CHROMIUM can name one" >&2 && exit 77; }
need_packages_of tests/browser
failed=0
for file in tests/browser/*_test.js; do node "$@" "$file" || failed=1; done
exit $failed
