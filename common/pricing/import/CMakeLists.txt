secateur_library(PURE COLD DEPS common_pricing lib::boost_json)
