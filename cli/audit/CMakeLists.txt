secateur_library(COLD DEPS agent_meter cli_connect_settings cli_launch cli_output common_http_client
  common_schema common_tokens common_yaml lib::boost_json)
secateur_embed(audit::EmbeddedScripts collect_tools.mjs)
