#!/usr/bin/env bash
# The live browser test again: over TLS off loopback, on PostgreSQL, and in Firefox. Each runs in a
# network namespace that reaches nothing.
#   ./dev test browser-variants [tls|postgres|firefox]...
set -euo pipefail
source scripts/lib.sh
source scripts/npm.sh
need chromium firefox-esr fonts-dejavu-core postgresql
need_packages_of tests/browser
build cli
variants=("$@")
(($#)) || variants=(tls postgres firefox)
for variant in "${variants[@]}"; do
  echo "== $variant"
  bash scripts/isolated.sh bash tests/browser-variants/variant.sh "$variant"
done
