secateur_test(DEPS common_system)
