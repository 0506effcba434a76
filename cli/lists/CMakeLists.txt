secateur_library(COLD DEPS cli_framework cli_output common_pricing common_rpc common_rules common_system
  server_rollout_plan)
