secateur_library(COLD DEPS common_base common_codec common_http common_http_message lib::boost_json
  lib::zlib)
