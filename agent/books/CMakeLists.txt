secateur_library(PURE DEPS agent_savings common_ledger)
