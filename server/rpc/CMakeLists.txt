secateur_library(COLD DEPS common_rpc server_admin)
