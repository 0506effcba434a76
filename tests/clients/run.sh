#!/usr/bin/env bash
# Real clients, at the versions in package.json, through the agent to the stand-in provider.
# Arguments go to `node --test`, as in: ./dev test clients --test-name-pattern=Codex
set -euo pipefail
source scripts/lib.sh
need iproute2 util-linux
build cli

cd tests/clients
# Install scripts would start the clients, which must only run inside the namespace below.
[[ node_modules/.package-lock.json -nt package-lock.json ]] ||
  npm ci --ignore-scripts --no-audit --no-fund

# With loopback alone and none of the caller's variables, no client can reach a real provider.
isolation=(--net)
((EUID == 0)) || isolation+=(--map-root-user)
exec unshare "${isolation[@]}" env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin \
  sh -c 'ip link set lo up && exec "$@"' sh \
  "$(node -p process.execPath)" --test --test-reporter=spec "$@" clients.test.js
