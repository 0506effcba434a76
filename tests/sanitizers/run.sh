#!/usr/bin/env bash
# ./dev test sanitizers [address] [thread]: every test under ASan and UBSan, then those that link no
# gRPC under TSan. Debian's gRPC is not built for TSan, which sees hundreds of false races in it.
set -euo pipefail
source scripts/lib.sh
need_test_tools

check() {
  ctest --test-dir "build-$1" -j "$(nproc)" --output-on-failure --no-tests=error "${@:2}"
}

address() {
  configure_sanitized build-address address,undefined
  CCACHE_BASEDIR=$PWD ninja -C build-address -j "$(nproc)"
  UBSAN_OPTIONS=print_stacktrace=1 check address
}

thread() {
  # With that macro, protobuf's headers lay maps out otherwise than Debian's library does.
  configure_sanitized build-thread thread -U__SANITIZE_THREAD__
  local test tests=()
  for test in $(check thread --show-only 2>/dev/null | awk '/Test +#/ { print $3 }'); do
    # One that starts build/secateur links gRPC too, by that program's command.
    ninja -C build-thread -t commands "$test" >build-thread/commands 2>/dev/null || continue
    grep -q libgrpc build-thread/commands || tests+=("$test")
  done
  CCACHE_BASEDIR=$PWD ninja -C build-thread -j "$(nproc)" "${tests[@]}"
  TSAN_OPTIONS=halt_on_error=1 check thread -R "^($(IFS='|' && echo "${tests[*]}"))$"
}

(($#)) || set -- address thread
for kind in "$@"; do
  [[ $kind == address || $kind == thread ]] || fail "give address, thread or nothing, not $kind"
  "$kind"
done
