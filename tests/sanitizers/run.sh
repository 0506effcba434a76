#!/usr/bin/env bash
# ./dev test sanitizers [address] [thread]: every test under ASan and UBSan, then under TSan. A
# finding in any process fails the suite, also in one whose end no test looks at.
set -euo pipefail
source scripts/lib.sh
need_test_tools
need clang-22

# check KIND SANITIZERS SOURCES [CMAKE OPTION...]. The sources are linked into every program.
check() {
  local dir=$PWD/build-$1 source objects=() status=0
  rm -rf "$dir/findings" && mkdir -p "$dir/findings"
  for source in $3; do
    objects+=("$dir/$source.o")
    clang++-22 -std=c++20 -O1 -w -fclang-abi-compat=17 -DSECATEUR_FINDINGS="\"$dir/findings/log\"" \
      -c "tests/sanitizers/$source.cc" -o "${objects[-1]}"
  done
  configure_sanitized "$dir" "$2" -DCMAKE_CXX_STANDARD_LIBRARIES="${objects[*]}" "${@:4}"
  CCACHE_BASEDIR=$PWD ninja -C "$dir" -j "$(nproc)"
  ctest --test-dir "$dir" -j "$(nproc)" --output-on-failure --no-tests=error || status=$?
  ! grep -rs SUMMARY "$dir/findings" || fail "the findings are in $dir/findings"
  return "$status"
}

(($#)) || set -- address thread
for kind in "$@"; do
  case $kind in
    address) check address address,undefined options ;;
    thread) check thread thread "options grpc_ordering" -DSECATEUR_STATIC=OFF ;;
    *) fail "give address, thread or nothing, not $kind" ;;
  esac
done
