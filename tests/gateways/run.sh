#!/usr/bin/env bash
# Real gateways and frameworks on either side of the agent, with the stand-in provider behind them.
# LiteLLM comes from conda-forge, and is skipped without micromamba.
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
build cli
need_packages_of tests/gateways

environment=${XDG_CACHE_HOME:-$HOME/.cache}/secateur/litellm
if [[ ! -x $environment/bin/litellm ]] && command -v micromamba >/dev/null; then
  # The package leaves out what its gateway needs.
  micromamba create -q -y -p "$environment" -c conda-forge litellm=1.82.6 python=3.12 \
    apscheduler backoff boto3 cryptography email-validator fastapi orjson pyjwt python-multipart \
    uvicorn uvloop websockets || fail "micromamba could not install LiteLLM"
fi
litellm=$(command -v "$environment/bin/litellm" || true)
exec bash scripts/isolated.sh node tests/gateways/gateways.test.js "$PWD/build" "$litellm"
