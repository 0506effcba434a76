secateur_library(COLD DEPS common_http common_rpc server_admin)
