secateur_library(PURE DEPS agent_cache agent_conversation agent_meter common_http_message
  common_pricing)
