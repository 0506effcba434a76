secateur_library(DEPS lib::beast)
