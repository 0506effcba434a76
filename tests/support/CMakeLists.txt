secateur_library(DEPS common_base common_system lib::gtest)
set_source_files_properties(paths.cc PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\";BINARY_DIR=\"${PROJECT_BINARY_DIR}\"")
