secateur_library(PURE DEPS common_protos common_rules)
