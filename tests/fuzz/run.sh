#!/usr/bin/env bash
# ./dev test fuzz [SECONDS [TARGET...]]: libFuzzer with ASan and UBSan, 600 s a target by default.
# A finding is left in build-fuzz; once it is fixed, add it to tests/fuzz/seeds/TARGET.
set -euo pipefail
source scripts/lib.sh

configure_sanitized build-fuzz fuzzer-no-link,address,undefined
ninja -C build-fuzz -j "$(nproc)" tests_fuzz_driver

seconds=${1:-600}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(ls tests/fuzz/seeds)
for target in "${targets[@]}"; do
  mkdir -p "build-fuzz/corpus/$target"
  FUZZ_TARGET=$target build-fuzz/tests_fuzz_driver -max_total_time="$seconds" -max_len=8192 \
    -artifact_prefix="build-fuzz/$target-" -verbosity=0 -print_final_stats=1 \
    "build-fuzz/corpus/$target" "tests/fuzz/seeds/$target"
done
