secateur_library(DEPS cli_connect_settings cli_output common_catalog proto)
target_compile_options(cli_tools PRIVATE -O1)
