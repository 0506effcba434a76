secateur_library(DEPS common_base common_http_address lib::beast lib::openssl)
