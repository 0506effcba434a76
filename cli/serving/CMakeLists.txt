secateur_library(COLD DEPS agent_runtime agent_uplink cli_context cli_framework common_system
  server_runtime)
