secateur_test(DEPS tests_harness)
