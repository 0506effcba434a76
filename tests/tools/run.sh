#!/usr/bin/env bash
# `tools audit` against js-tiktoken and against real MCP servers, at the versions in package.json.
set -euo pipefail
source tests/tools/install.sh
exec bash scripts/isolated.sh node --test --test-reporter=spec "$@" tests/tools/audit.test.js
