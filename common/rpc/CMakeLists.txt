secateur_library(COLD DEPS common_http_address common_pki common_rpc_schema lib::grpc)
