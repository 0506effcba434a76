secateur_library(COLD DEPS agent_accounting agent_edit agent_meter agent_pipeline agent_proxy
  cli_context cli_output common_pricing lib::boost_json)
