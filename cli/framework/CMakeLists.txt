secateur_library(COLD DEPS common_base common_system)
target_compile_definitions(cli_framework PRIVATE SECATEUR_VERSION="${PROJECT_VERSION}")
file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/deploy/completions/*)
secateur_embed(cli::CompletionScripts ${scripts})
