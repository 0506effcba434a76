secateur_library(DEPS common_base)
target_compile_definitions(cli_framework PRIVATE SECATEUR_VERSION="${PROJECT_VERSION}")
target_compile_options(cli_framework PRIVATE -O1)
