secateur_test(DEPS common_pricing)
