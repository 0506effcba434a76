secateur_library(COLD DEPS common_base)
