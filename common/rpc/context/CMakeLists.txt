secateur_library(DEPS common_rpc common_yaml)
