cmake_minimum_required(VERSION 3.25)
project(secateur VERSION 0.2.0 LANGUAGES C CXX)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
option(BUILD_TESTING "Build the tests and benchmarks" ON)

include(cmake/libraries.cmake)
include(cmake/targets.cmake)
include(cmake/layers.cmake)

set(layers proto common agent server demo cli)
if(BUILD_TESTING)
  enable_testing()
  list(APPEND layers tests)
endif()

# A folder with a CMakeLists.txt is a target, named for its path: agent/edit is agent_edit.
foreach(layer IN LISTS layers)
  file(GLOB_RECURSE build_files CONFIGURE_DEPENDS ${layer}/CMakeLists.txt)
  list(FILTER build_files EXCLUDE REGEX "/node_modules/")
  foreach(build_file IN LISTS build_files)
    cmake_path(GET build_file PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endforeach()

# Commands may use every library.
get_property(libraries GLOBAL PROPERTY SECATEUR_TARGETS)
list(FILTER libraries EXCLUDE REGEX "^(cli$|tests_)")
target_link_libraries(cli PUBLIC ${libraries})

secateur_enforce_layers()
include(cmake/install.cmake)
