secateur_library(DEPS tests_harness)
