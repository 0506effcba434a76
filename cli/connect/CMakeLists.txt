secateur_library(COLD DEPS agent_hostfile agent_proxy cli_connect_settings cli_context common_base
  common_json common_ledger common_protos common_rules common_system lib::boost_json)
