secateur_library(PURE DEPS common_pricing lib::boost_json)
target_compile_options(common_pricing_import PRIVATE -O1)
