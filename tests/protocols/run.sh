#!/usr/bin/env bash
# The agent's protocols against the libraries that define them: CONNECT and TLS, WebSocket, AWS's
# signature and MCP. Arguments go to `node --test`.
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
need openssl
build cli
need_packages_of tests/protocols
exec bash scripts/isolated.sh node --test --test-concurrency=1 --test-reporter=spec "$@" \
  tests/protocols/*.test.js
