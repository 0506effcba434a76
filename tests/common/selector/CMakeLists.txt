secateur_test(DEPS common_selector)
