#!/usr/bin/env bash
# Real gateways and frameworks on either side of the agent, with the stand-in provider behind them.
# LiteLLM is tried too if LITELLM names its program.
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
build cli
need_packages_of tests/gateways
exec bash scripts/isolated.sh node tests/gateways/gateways.test.js "$PWD/build" "${LITELLM:-}"
