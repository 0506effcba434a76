secateur_library(DEPS common_rpc server_admin)
target_compile_options(server_rpc PRIVATE -O1)
