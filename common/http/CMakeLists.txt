secateur_library(DEPS common_base common_http_message common_system lib::beast lib::curl
  lib::openssl lib::prometheus lib::zlib)
