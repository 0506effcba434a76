secateur_library(DEPS common_http_client server_admin server_rollout_plan server_tools
  lib::boost_json)
target_compile_options(server_rollout PRIVATE -O1)
