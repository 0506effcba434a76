secateur_library(DEPS common_rpc_context server_rpc server_web)
target_compile_options(server_runtime PRIVATE -O1)
