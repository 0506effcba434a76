secateur_library(PURE DEPS lib::absl lib::fmt lib::xxhash)
