secateur_library(PURE COLD DEPS common_base)
