secateur_library(DEPS cli_output server_rollout_plan)
target_compile_options(cli_rollout PRIVATE -O1)
