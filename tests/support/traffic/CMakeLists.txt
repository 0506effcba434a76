secateur_library(DEPS tests_support)
