#!/usr/bin/env bash
# The agent beside nginx, and on request beside Portkey's gateway. See docs/benchmarks.md.
set -euo pipefail
source scripts/lib.sh
need nginx-light libnginx-mod-stream
build cli tests_bench_proxy

[[ " $* " == *" portkey "* ]] || exec build/tests_bench_proxy "$@"

need iproute2 util-linux
need_node
gateway=build/portkey/node_modules/@portkey-ai/gateway/build/start-server.js
[[ -f $gateway ]] ||
  npm install --prefix build/portkey --ignore-scripts --no-audit --no-fund --silent \
    @portkey-ai/gateway@1.15.2 >&2
# The gateway listens on every interface, so it gets a network that has only loopback.
isolate=(unshare --net)
((EUID == 0)) || isolate+=(--map-root-user)
exec "${isolate[@]}" bash -c 'ip link set lo up && exec "$@"' bash \
  build/tests_bench_proxy "--node=$(command -v node)" "--portkey-script=$PWD/$gateway" "$@"
