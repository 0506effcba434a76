secateur_library(PURE DEPS lib::absl lib::boost_json lib::fmt lib::xxhash)
