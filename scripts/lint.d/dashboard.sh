#!/usr/bin/env bash
# Lints and type-checks the dashboard, and lints its tests, if any of the named files is theirs.
# To mend the formatting: server/web/dashboard/node_modules/.bin/biome check --write
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
[[ " $* " =~ \ (server/web/dashboard/|tests/browser/|biome\.json) ]] || exit 0

dashboard=server/web/dashboard
need_packages_of "$dashboard"
"$dashboard"/node_modules/.bin/biome ci --error-on-warnings
"$dashboard"/node_modules/.bin/tsc -p "$dashboard"
