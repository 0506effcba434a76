secateur_library(PURE DEPS common_base lib::simdjson lib::yaml)
target_compile_options(common_yaml PRIVATE -O1)
