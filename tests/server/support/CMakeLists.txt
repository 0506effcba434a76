secateur_library(DEPS agent_storage agent_uplink lib::sqlite server_admin tests_support
  tests_support_postgres)
