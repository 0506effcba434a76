# How a folder becomes a target. Each function takes the folder's own .cc files, but for the
# commands, which belong to the program (cli/CMakeLists.txt).

function(secateur_folder_target out)
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE "/" "_" target ${folder})
  set(${out} ${target} PARENT_SCOPE)
endfunction()

function(secateur_configure target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PURE;COLD" "" "DEPS")
  file(GLOB sources CONFIGURE_DEPENDS *.cc *.h)
  list(FILTER sources EXCLUDE REGEX "_command\\.cc$")
  target_sources(${target} PRIVATE ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PUBLIC ${arg_DEPS})
  target_compile_options(${target} PRIVATE -Wall -Wextra
    # Only the warnings of CI's compiler stop a build.
    $<$<AND:$<CXX_COMPILER_ID:GNU>,$<VERSION_LESS:$<CXX_COMPILER_VERSION>,13>>:-Werror>
    -Wno-missing-field-initializers
    -fstack-protector-strong
    # GCC 12 sees overlapping copies in plain std::string concatenation (GCC bug 105329).
    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  # Test code is not worth optimising: it would take three times as long to compile.
  if(target MATCHES "^tests_" AND NOT target MATCHES "^tests_bench")
    target_compile_options(${target} PRIVATE -O0)
  endif()
  if(arg_COLD)
    target_compile_options(${target} PRIVATE -O1)
  endif()
  set_target_properties(${target} PROPERTIES
    LINKER_LANGUAGE CXX SECATEUR_PURE ${arg_PURE} SECATEUR_FILES "${sources}")
  set_property(GLOBAL APPEND PROPERTY SECATEUR_TARGETS ${target})
endfunction()

# secateur_library([PURE] [COLD] DEPS ...). A PURE library decides; it has no gRPC, SQLite or Beast.
# A COLD one is off the hot paths, so it is optimised less and compiles sooner.
function(secateur_library)
  secateur_folder_target(target)
  add_library(${target} STATIC)
  secateur_configure(${target} ${ARGN})
endfunction()

# secateur_program([COLD] DEPS ...)
function(secateur_program)
  secateur_folder_target(target)
  add_executable(${target})
  secateur_configure(${target} ${ARGN})
endfunction()

# secateur_test(DEPS ...): one GoogleTest program, which CTest runs as a whole.
function(secateur_test)
  secateur_folder_target(target)
  secateur_program(${ARGN} lib::gtest tests_support)
  add_test(NAME ${target} COMMAND ${target} --gtest_brief=1)
  set_tests_properties(${target} PROPERTIES TIMEOUT 900)
endfunction()

# secateur_store_test(DEPS ...): the same, run once on SQLite and once on PostgreSQL.
function(secateur_store_test)
  secateur_folder_target(target)
  secateur_test(${ARGN} tests_support_postgres)
  add_test(NAME ${target}_postgres COMMAND ${target} --gtest_brief=1)
  set_tests_properties(${target}_postgres
    PROPERTIES TIMEOUT 900 ENVIRONMENT SECATEUR_TEST_ENGINE=postgres)
endfunction()

# secateur_embed(FUNCTION FILE...) defines, in the folder's target,
#   std::span<const secateur::EmbeddedFile> secateur::FUNCTION();
# with the files in the order given. FUNCTION may have a namespace: `server::Migrations`.
function(secateur_embed function)
  secateur_folder_target(target)
  string(MAKE_C_IDENTIFIER ${function} prefix)
  set(blobs "")
  set(entries "")
  set(paths "")
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    cmake_path(GET file FILENAME name)
    string(MAKE_C_IDENTIFIER "${prefix}_${name}" symbol)
    string(APPEND blobs "SECATEUR_EMBED(${symbol}, \"${file}\");\n")
    string(APPEND entries "    {\"${name}\", {${symbol}_begin, ${symbol}_end}},\n")
    list(APPEND paths ${file})
  endforeach()
  string(REGEX MATCH "^(.*)::([^:]+)$" unused "secateur::${function}")
  set(namespace ${CMAKE_MATCH_1})
  set(name ${CMAKE_MATCH_2})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/embedded.cc.in ${prefix}.cc @ONLY)
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${prefix}.cc)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${prefix}.cc
    PROPERTIES OBJECT_DEPENDS "${paths}")
endfunction()

# secateur_isolated_test(FILE): a Node test, given the build folder, with loopback alone. It is
# skipped where no network namespace can be made.
function(secateur_isolated_test file)
  secateur_folder_target(target)
  add_test(NAME ${target} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND bash scripts/isolated.sh node ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_BINARY_DIR})
  set_tests_properties(${target} PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
endfunction()
