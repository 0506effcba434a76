secateur_library(DEPS common_base)
target_compile_options(cli_launch PRIVATE -O1)
