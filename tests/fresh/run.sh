#!/usr/bin/env bash
# secateur on a bare Debian 12, made by debootstrap. It needs root.
#   ./dev test fresh [--cache DIR] [package] [source]      (default: both parts)
# package: the tarball and the .deb with no checkout, and the services under a real systemd.
# source: the demo and .ci/run in a clone of HEAD, as a user who is not root. It is timed, and cold
# unless --cache lends it a folder, which that user then owns, for the compiler's and linter's caches.
set -euo pipefail
source scripts/lib.sh
source tests/fresh/root.sh
((EUID == 0)) || fail "run this suite as root"

if [[ ${1:-} == --cache ]]; then
  lent_cache=$(realpath -e "${2:?name the cache folder}")
  shift 2
fi
roots=$(mktemp -d)
trap 'if (($?)); then echo "dev: the roots are kept in $roots"; else rm -rf --one-file-system "$roots"; fi' EXIT

test_package() {
  local root=$roots/package
  need systemd-container
  ./dev package
  unpack_debian "$root"
  cp -r dist tests/fresh/services.sh "$root/root"
  # shellcheck disable=SC2016
  inside "$root" '
    cd /root/dist && sha256sum --check SHA256SUMS
    apt-get update -qq
    install() { apt-get install -y -qq --no-install-recommends "$@" >/dev/null; }

    install libcurl4 libpq5 libsqlite3-0
    tar -xzf secateur-*.tar.gz -C /opt
    /opt/secateur-*/bin/secateur demo --once

    install ./secateur_*.deb
    secateur demo --once
    # gRPC is linked in: as shared objects, it would double the start-up time.
    [[ $(ldd /usr/bin/secateur) != *libgrpc* ]]
    install curl dbus libpam-systemd systemd-sysv'

  cat >"$root/etc/systemd/system/check.service" <<'UNIT'
[Unit]
Wants=multi-user.target
After=multi-user.target
SuccessAction=exit-force
FailureAction=exit-force
[Service]
Type=oneshot
ExecStart=bash /root/services.sh
Environment=HOME=/root
StandardOutput=file:/root/report
StandardError=inherit
TimeoutStartSec=10min
UNIT
  systemd-nspawn --quiet --directory "$root" --private-network --register=no --keep-unit \
    --console=passive --boot systemd.unit=check.service &>"$roots/console" || true
  cat "$root/root/report" || cat "$roots/console"
  [[ $(tail -n 1 "$root/root/report") == passed ]] || fail "the services' check failed"
}

test_source() {
  local root=$roots/source
  unpack_debian "$root"
  time follow_readme "$root" .ci/run
}

(($#)) || set -- package source
for part; do
  [[ $part =~ ^(package|source)$ ]] || fail "there is no part $part; name package or source"
  "test_$part"
done
