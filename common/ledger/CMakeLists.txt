secateur_library(PURE DEPS common_base proto)
