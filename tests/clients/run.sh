#!/usr/bin/env bash
# Real clients, at the versions in package.json, through the agent to the stand-in provider.
# Arguments go to `node --test`, as in: ./dev test clients --test-name-pattern=Codex
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
need curl git openssl python3 tmux
build cli
need_packages_of tests/clients
exec bash scripts/isolated.sh unshare --mount bash tests/clients/internet.sh \
  node --test --test-concurrency=1 --test-reporter=spec "$@" tests/clients/*.test.js
