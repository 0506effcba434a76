secateur_library(PURE COLD DEPS common_ledger common_protos common_rules common_yaml)
