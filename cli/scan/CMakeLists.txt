secateur_library(DEPS cli_output common_catalog common_codec common_json common_tokens
  lib::boost_json lib::sqlite)
