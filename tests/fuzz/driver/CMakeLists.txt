# Only libFuzzer has a main() for it.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer")
  secateur_program(DEPS tests_fuzz_targets)
  target_link_options(tests_fuzz_driver PRIVATE -fsanitize=fuzzer)
else()
  secateur_library(DEPS tests_fuzz_targets)
endif()
