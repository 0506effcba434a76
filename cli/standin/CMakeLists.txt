secateur_library(PURE DEPS common_base common_codec common_http_message lib::boost_json lib::zlib)
target_compile_options(cli_standin PRIVATE -O1)
