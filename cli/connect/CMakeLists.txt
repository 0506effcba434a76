secateur_library(DEPS agent_hostfile agent_proxy cli_connect_settings cli_launch cli_local_api
  common_catalog common_json common_ledger common_protojson common_rules lib::boost_json)
target_compile_options(cli_connect PRIVATE -O1)
