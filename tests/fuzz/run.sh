#!/usr/bin/env bash
# ./dev test fuzz [SECONDS [TARGET...]]: libFuzzer with ASan and UBSan, 600 s a target by default.
# A finding is left in build-fuzz; once it is fixed, add it to tests/fuzz/seeds/TARGET.
set -euo pipefail
source scripts/lib.sh
need clang-22 libclang-rt-22-dev llvm-22

# Debian's Abseil was built by GCC, whose names Clang mangles alike only up to version 17.
configure build-fuzz -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 \
  -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_CXX_FLAGS="-O1 -gline-tables-only -w -fclang-abi-compat=17 \
  -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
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
