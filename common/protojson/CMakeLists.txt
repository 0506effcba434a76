secateur_library(PURE DEPS common_base lib::boost_json lib::protobuf)
target_compile_options(common_protojson PRIVATE -O1)
