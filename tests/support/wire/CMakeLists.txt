secateur_library(DEPS common_http_wire lib::openssl)
