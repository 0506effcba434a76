secateur_library(PURE DEPS lib::simdjson)
set_source_files_properties(escapes.cc document.cc PROPERTIES COMPILE_OPTIONS -O3)
