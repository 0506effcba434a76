secateur_library(DEPS agent_runtime cli_framework)
target_compile_options(cli_serving PRIVATE -O1)
