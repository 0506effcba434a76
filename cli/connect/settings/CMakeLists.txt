secateur_library(PURE DEPS common_base common_json lib::boost_json)
target_compile_options(cli_connect_settings PRIVATE -O1)
