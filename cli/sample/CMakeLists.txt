secateur_library(DEPS common_pricing server_rollout server_runtime)
target_compile_options(cli_sample PRIVATE -O1)
