secateur_library(COLD DEPS agent_runtime common_pricing common_system demo_standin
  server_rollout server_runtime)
