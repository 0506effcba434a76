#!/usr/bin/env bash
# secateur with other compilers and libraries than Debian 12's.
#   ./dev test portable [conda] [libcxx] [debian13] [workflow]      (default: all)
# conda: the README's commands in the committed environment, which has conda-forge's current
#   libraries and Clang, as a user who has neither root nor apt.
# libcxx: the program's sources compile against libc++, the standard library of macOS.
# debian13: the README's commands, as a user who is not root.
# workflow: actionlint.
# conda and debian13 run in a root that debootstrap makes, which needs root. All but debian13 need
# micromamba.
set -euo pipefail
source scripts/lib.sh
source tests/fresh/root.sh

environments=$PWD/build-environments
jobs=$(getconf _NPROCESSORS_ONLN)

# environment NAME [MICROMAMBA ARGUMENT...]
environment() {
  command -v micromamba >/dev/null || fail "this needs micromamba"
  [[ -d $environments/$1/conda-meta ]] ||
    micromamba create -q -y -p "$environments/$1" -c conda-forge "${@:2}"
}

# Sets `root` to a bare Debian 13, which is deleted when the subshell ends.
make_root() {
  ((EUID == 0)) || fail "run this part as root"
  root=$(mktemp -d)
  trap 'rm -rf --one-file-system "$root"' EXIT
  unpack_debian "$root" trixie
}

test_conda() (
  make_root
  cp "$(command -v micromamba)" "$root/usr/local/bin" || fail "this needs micromamba"
  # shellcheck disable=SC2016
  follow_readme "$root" "./dev test" '
    sudo rm /usr/bin/apt-get /etc/sudoers.d/user
    micromamba create -q -y -f deploy/conda/environment.yml
    set +u && eval "$(micromamba shell hook -s bash)" && micromamba activate secateur'
)

# Nothing is linked: on Linux, conda-forge's libraries are built for libstdc++.
test_libcxx() (
  environment build -f deploy/conda/environment.yml
  export CONDA_PREFIX=$environments/build PATH=$environments/build/bin:$PATH
  configure build-conda
  environment libcxx libcxx-devel
  ninja -C build-conda -j "$jobs" proto
  ninja -C build-conda -t commands cli | grep -F -- "-c $PWD/" | grep -vF -- "-c $PWD/build-conda/" |
    sed -E "s|^ccache ||; s| -MD .* -c | -fsyntax-only -nostdinc++ -isystem $environments/libcxx/include/c++/v1 |" |
    xargs -r -d '\n' -n 1 -P "$jobs" bash -c
)

test_debian13() (
  make_root
  follow_readme "$root"
)

test_workflow() {
  environment actionlint actionlint
  "$environments/actionlint/bin/actionlint" .github/workflows/*.yml
}

(($#)) || set -- workflow libcxx conda debian13
for part; do
  [[ $part =~ ^(conda|libcxx|debian13|workflow)$ ]] ||
    fail "there is no part $part; name conda, libcxx, debian13 or workflow"
  "test_$part"
done
