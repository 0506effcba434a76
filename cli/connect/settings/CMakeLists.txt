secateur_library(PURE COLD DEPS common_base common_json lib::boost_json)
