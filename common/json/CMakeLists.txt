secateur_library(PURE DEPS common_base lib::simdjson)
set_source_files_properties(escapes.cc document.cc memory.cc PROPERTIES COMPILE_OPTIONS -O3)
