secateur_library(PURE DEPS agent_record common_tokens lib::boost_json)
