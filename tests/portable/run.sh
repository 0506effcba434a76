#!/usr/bin/env bash
# secateur with other compilers and libraries than Debian 12's.
#   ./dev test portable [conda] [libcxx] [debian13] [workflow]      (default: all)
# conda: the build and the tests, against conda-forge's current libraries and Clang.
# libcxx: the program's sources compile against libc++, the standard library of macOS.
# debian13: the README's commands as a user who is not root, in a root that debootstrap makes.
# workflow: actionlint.
# The third needs root, and the others micromamba.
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

configure_in_conda() {
  environment build -f deploy/conda/environment.yml
  export CONDA_PREFIX=$environments/build PATH=$environments/build/bin:$PATH
  configure build-conda
}

test_conda() (
  need_test_tools
  configure_in_conda
  ninja -C build-conda -j "$jobs"
  ctest --test-dir build-conda -j "$jobs" --output-on-failure --no-tests=error
)

# Nothing is linked: on Linux, conda-forge's libraries are built for libstdc++.
test_libcxx() (
  configure_in_conda
  environment libcxx libcxx-devel
  ninja -C build-conda -j "$jobs" proto
  ninja -C build-conda -t commands cli | grep -F -- "-c $PWD/" | grep -vF -- "-c $PWD/build-conda/" |
    sed -E "s|^ccache ||; s| -MD .* -c | -fsyntax-only -nostdinc++ -isystem $environments/libcxx/include/c++/v1 |" |
    xargs -r -d '\n' -n 1 -P "$jobs" bash -c
)

test_debian13() (
  ((EUID == 0)) || fail "run the part debian13 as root"
  root=$(mktemp -d)
  trap 'rm -rf --one-file-system "$root"' EXIT
  unpack_debian "$root" trixie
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
