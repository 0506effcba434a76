secateur_library(DEPS agent_uplink cli_context server_runtime)
target_compile_options(cli_local_fleet PRIVATE -O1)
