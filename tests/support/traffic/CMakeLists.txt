secateur_library(DEPS lib::boost_json tests_support)
