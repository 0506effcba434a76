secateur_library(PURE DEPS common_base lib::boost_url)
