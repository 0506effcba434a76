secateur_library(PURE DEPS lib::xxhash)
