#!/usr/bin/env bash
# Checks what is in deploy/ with the real tools.
#   ./dev test deploy [package] [shells] [mac] [image] [compose] [chart]      (default: all)
# `image` needs root. `compose` and `chart` take their tools from conda-forge, and are skipped
# without micromamba.
set -euo pipefail
source scripts/lib.sh
source tests/fresh/root.sh
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
tools=${XDG_CACHE_HOME:-$HOME/.cache}/secateur/deploy-tools
PATH=$PWD/build:$tools/bin:$PATH

need_conda_tools() {
  [[ ! -x $tools/bin/helm ]] || return 0
  command -v micromamba >/dev/null || { echo "skipped: there is no micromamba" && return 1; }
  micromamba create -q -y -p "$tools" -c conda-forge \
    docker-compose etcd kubernetes-client kubernetes-helm kubernetes-server ||
    fail "micromamba could not install the tools"
}

need_packages() { [[ -f $scratch/packaged ]] || { ./dev package && touch "$scratch/packaged"; }; }

check_package() {
  need lintian
  need_packages
  lintian --allow-root --fail-on error,warning dist/*.deb
}

check_shells() {
  need fish zsh
  fish_offers() { fish -c "secateur completion fish | source; complete -C '$1'" | cut -f 1; }
  [[ $(fish_offers 'secateur lists hi') == history ]]
  [[ $(fish_offers 'secateur apply -f LICE') == LICENSE ]]
  cp deploy/completions/secateur.zsh "$scratch/_secateur"
  zsh tests/deploy/complete.zsh "fpath=($scratch \$fpath); compinit -u -D"
  zsh tests/deploy/complete.zsh "compinit -u -D; source <(secateur completion zsh)"
}

check_mac() {
  need libplist-utils rubocop
  rubocop --cache false --only Lint,Layout Formula
  plistutil -i deploy/launchd/secateur.agent.plist -o "$scratch/binary.plist"
  [[ $(plistutil -i "$scratch/binary.plist") == *'<key>ProgramArguments</key>'* ]]
}

# A bare Debian stands in for the base image, and dist/ for the compiling stage.
check_image() {
  ((EUID == 0)) || { echo "skipped: it needs root" && return; }
  need buildah
  need_packages
  unpack_debian "$scratch/base"
  local -a buildah=(buildah --root "$scratch/images" --runroot "$scratch/run" --storage-driver vfs)
  local container
  container=$("${buildah[@]}" from scratch)
  "${buildah[@]}" add -q "$container" "$scratch/base" /
  "${buildah[@]}" commit -q --rm "$container" docker.io/library/debian:12-slim
  "${buildah[@]}" build -q --isolation chroot --pull-never --build-context packages=dist \
    -t secateur -f deploy/container/Dockerfile .
  container=$("${buildah[@]}" from --pull-never secateur)
  # shellcheck disable=SC2016
  bash scripts/isolated.sh "${buildah[@]}" run --isolation chroot "$container" bash -ec '
    [[ $UID == 10001 ]]
    secateur server --listen=0.0.0.0:7430 --http-listen=0.0.0.0:7431 --public-name=localhost &
    trap "kill \$(jobs -p); wait" EXIT
    await() { for _ in {1..99}; do "$@" &>/dev/null && return || sleep 0.1; done; "$@"; }
    await secateur lists
    SECATEUR_JOIN_TOKEN=$(secateur tokens create) secateur agent --join=localhost:7430 &
    await secateur status
    secateur usage --tz Europe/Oslo >/dev/null
    secateur agents | grep " 1 connected"'
}

check_compose() {
  need_conda_tools || return 0
  need haproxy
  local -a compose=(docker-compose --profile agent -f deploy/container/compose.yaml)
  "${compose[@]}" config --quiet
  POSTGRES_PASSWORD=x "${compose[@]}" -f deploy/container/compose.postgres.yaml config --quiet
  bash scripts/isolated.sh haproxy -c -f deploy/container/haproxy.cfg
}

check_chart() {
  need_conda_tools || return 0
  need curl jq openssl
  bash scripts/isolated.sh bash tests/deploy/chart.sh "$tools/bin"
}

build cli
(($#)) || set -- package shells mac image compose chart
for part; do
  declare -F "check_$part" >/dev/null || fail "there is no part $part; see tests/deploy/run.sh"
  echo "== $part"
  "check_$part"
done
