secateur_library(PURE DEPS lib::prometheus)
