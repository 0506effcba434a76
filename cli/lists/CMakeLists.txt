secateur_library(DEPS cli_framework cli_output common_rules common_selector common_yaml proto)
target_compile_options(cli_lists PRIVATE -O1)
