secateur_library(PURE DEPS common_rules common_yaml)
