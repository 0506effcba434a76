secateur_library(DEPS common_http lib::openssl)
