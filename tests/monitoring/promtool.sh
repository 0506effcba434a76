#!/usr/bin/env bash
# Runs promtool. Where there is none it is unpacked beside the build, from Debian's prometheus
# package: installing that would also start a Prometheus.
set -euo pipefail
unpacked=$(dirname "$0")/../../build/prometheus
PATH=$PATH:$unpacked/usr/bin
if ! command -v promtool >/dev/null; then
  command -v apt-get >/dev/null || exit 77
  mkdir -p "$unpacked"
  # Since Debian 13 it has a package of its own.
  package=$(apt-cache pkgnames promtool | grep -x promtool || echo prometheus)
  (cd "$unpacked" && apt-get download -qq "$package" && dpkg-deb -x "$package"_*.deb .) >&2
fi
exec promtool "$@"
