secateur_library(COLD DEPS agent_uplink cli_context server_runtime)
