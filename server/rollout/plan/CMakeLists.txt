secateur_library(PURE COLD DEPS common_ledger common_rpc_schema common_rules common_selector common_yaml
  server_tools_advice)
