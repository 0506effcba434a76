secateur_library(PURE DEPS common_rules)
