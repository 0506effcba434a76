secateur_test(DEPS common_rules)
