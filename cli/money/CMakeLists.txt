secateur_library(PURE COLD DEPS cli_output common_ledger common_pricing)
