secateur_test(DEPS common_yaml)
