secateur_library(COLD DEPS common_protos common_rules common_system proto)
