secateur_library(DEPS agent_dialect agent_exchange common_base common_codec common_http
  common_http_message common_json common_pki common_rules common_system lib::beast lib::boost_json lib::openssl)
