#!/usr/bin/env bash
# `reconcile` beside the vendors' own SDKs, all reading the stand-in provider's reports.
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
build cli
need_packages_of tests/reconcile
exec bash scripts/isolated.sh node tests/reconcile/sdks.test.js "$PWD/build"
