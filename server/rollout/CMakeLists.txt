secateur_library(COLD DEPS common_http common_system lib::boost_json server_lists)
