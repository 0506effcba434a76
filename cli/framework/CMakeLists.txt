secateur_library(COLD DEPS common_base)
target_compile_definitions(cli_framework PRIVATE SECATEUR_VERSION="${PROJECT_VERSION}")
