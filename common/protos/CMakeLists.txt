secateur_library(PURE COLD DEPS common_base lib::boost_json lib::protobuf)
