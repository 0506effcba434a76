secateur_library(DEPS common_rpc_schema common_selector proto)
target_compile_options(cli_hosts PRIVATE -O1)
