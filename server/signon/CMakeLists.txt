secateur_library(COLD DEPS common_http common_yaml server_admin lib::boost_json lib::jose)
