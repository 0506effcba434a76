secateur_library(PURE DEPS cli_output common_ledger common_pricing)
target_compile_options(cli_money PRIVATE -O1)
