secateur_library(COLD DEPS agent_hostfile agent_proxy cli_connect_settings cli_context common_base
  common_json common_ledger common_pki common_protos common_rules common_system lib::boost_json)
set(units ${PROJECT_SOURCE_DIR}/deploy/systemd)
secateur_embed(connect::UserUnits ${units}/user/secateur-agent.service
  ${units}/user/secateur-up.service ${units}/secateur-agent.socket ${units}/hardening.conf)
