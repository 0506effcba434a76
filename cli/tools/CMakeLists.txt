secateur_library(COLD DEPS cli_connect_settings cli_output common_codec common_json common_rules
  common_system common_tokens lib::boost_json lib::sqlite proto)
