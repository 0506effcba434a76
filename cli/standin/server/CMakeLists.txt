secateur_library(COLD DEPS cli_standin common_http)
