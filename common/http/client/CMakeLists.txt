secateur_library(DEPS common_base common_http_address common_http_message lib::curl)
