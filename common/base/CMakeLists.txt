secateur_library(PURE DEPS lib::absl lib::fmt lib::spdlog lib::xxhash)
