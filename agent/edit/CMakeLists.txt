secateur_library(PURE DEPS agent_dialect agent_record common_rules)
