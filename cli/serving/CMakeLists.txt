secateur_library(COLD DEPS agent_runtime cli_framework)
