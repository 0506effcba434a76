secateur_library(COLD DEPS common_rpc_schema common_selector proto)
