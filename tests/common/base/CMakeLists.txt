secateur_test(DEPS common_base)
