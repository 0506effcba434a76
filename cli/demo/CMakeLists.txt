secateur_library(DEPS agent_runtime cli_local_fleet cli_sample cli_standin_client
  cli_standin_server)
target_compile_options(cli_demo PRIVATE -O1)
