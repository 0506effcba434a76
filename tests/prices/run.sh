#!/usr/bin/env bash
# Holds the bundled prices against those of @pydantic/genai-prices, which are gathered independently.
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
build cli
need_packages_of tests/prices
exec bash scripts/isolated.sh node --test --test-reporter=spec tests/prices/prices.test.js
