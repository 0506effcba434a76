secateur_library(PURE COLD DEPS cli_framework)
target_compile_definitions(cli_manual PRIVATE SECATEUR_VERSION="${PROJECT_VERSION}")
file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/deploy/completions/*)
secateur_embed(cli::CompletionScripts ${scripts})
