secateur_library(COLD DEPS common_rpc common_system server_rollout server_rpc server_tools
  server_web)
