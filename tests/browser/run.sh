#!/usr/bin/env bash
# The browser tests alone; `./dev test` runs them too.
set -euo pipefail
source scripts/lib.sh
need chromium fonts-dejavu-core
build cli tests_browser_fleet
exec bash tests/browser/check.sh "$@"
