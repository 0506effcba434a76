secateur_library(COLD DEPS common_http_client server_admin server_rollout_plan server_tools
  lib::boost_json)
