secateur_library(PURE DEPS agent_exchange common_base common_json common_pricing
  common_rules)
