secateur_library(COLD DEPS cli_context cli_output common_http common_json common_ledger
  common_pricing)
