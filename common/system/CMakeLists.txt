secateur_library(DEPS common_base lib::boost_json lib::spdlog)
