secateur_library(COLD DEPS agent_meter cli_connect cli_connect_settings cli_output common_http
  common_schema common_system common_tokens common_yaml lib::boost_json lib::boost_url)
secateur_embed(audit::EmbeddedScripts collect_tools.mjs)
