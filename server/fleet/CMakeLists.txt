secateur_library(COLD DEPS common_rules server_ledger server_store)
