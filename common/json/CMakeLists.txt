secateur_library(PURE DEPS common_base lib::simdjson)
set_source_files_properties(document.cc tokens.cc PROPERTIES COMPILE_OPTIONS -O3)
