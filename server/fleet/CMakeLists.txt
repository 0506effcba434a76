secateur_library(DEPS common_rules server_ledger server_store)
target_compile_options(server_fleet PRIVATE -O1)
