secateur_library(PURE COLD DEPS common_base common_codec common_http_message lib::boost_json lib::zlib)
