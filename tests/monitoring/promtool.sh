#!/usr/bin/env bash
# Runs promtool. Where there is none it is unpacked beside the build, from Debian's prometheus
# package: installing that would also start a Prometheus.
set -euo pipefail
unpacked=$(dirname "$0")/../../build/prometheus
PATH=$PATH:$unpacked/usr/bin
if ! command -v promtool >/dev/null; then
  mkdir -p "$unpacked"
  (cd "$unpacked" && apt-get download -qq prometheus && dpkg-deb -x prometheus_*.deb .) >&2
fi
exec promtool "$@"
