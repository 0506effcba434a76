secateur_library(DEPS cli_standin common_http)
target_compile_options(cli_standin_server PRIVATE -O1)
