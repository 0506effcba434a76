secateur_library(DEPS common_http_address common_pki common_rpc_schema lib::grpc)
target_compile_options(common_rpc PRIVATE -O1)
