#!/usr/bin/env bash
# Holds the bundled prices against those of @pydantic/genai-prices, which are gathered independently,
# and against the later ones of models.dev. Then books answers that are easy to misprice.
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
build cli
need_packages_of tests/prices
bash scripts/isolated.sh node --test --test-reporter=spec tests/prices/prices.test.js
exec bash scripts/isolated.sh node --test-reporter=spec tests/prices/booking.test.js "$PWD/build"
