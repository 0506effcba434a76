secateur_library(DEPS common_base lib::spdlog)
