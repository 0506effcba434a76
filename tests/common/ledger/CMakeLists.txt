secateur_test(DEPS common_ledger)
