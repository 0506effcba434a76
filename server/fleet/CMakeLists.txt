secateur_library(COLD DEPS common_rules common_system server_ledger server_rollout_plan
  server_store)
