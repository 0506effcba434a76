secateur_library(COLD DEPS agent_edit agent_meter agent_pipeline cli_output common_pricing
  lib::boost_json)
