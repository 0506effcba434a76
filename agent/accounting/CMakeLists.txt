secateur_library(DEPS agent_pipeline common_ledger common_protos common_sql common_system
  common_tokens lib::boost_json)
