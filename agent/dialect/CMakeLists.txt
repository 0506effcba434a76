secateur_library(PURE DEPS agent_exchange common_base common_json common_pricing lib::boost_json)
