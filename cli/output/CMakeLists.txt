secateur_library(PURE DEPS common_base)
target_compile_options(cli_output PRIVATE -O1)
