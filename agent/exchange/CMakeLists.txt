secateur_library(PURE DEPS common_base common_pki)
