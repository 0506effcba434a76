# Third-party libraries, as lib::NAME targets.
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

function(secateur_import name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "LINK;DEFINE")
  add_library(lib::${name} INTERFACE IMPORTED GLOBAL)
  target_link_libraries(lib::${name} INTERFACE ${arg_LINK})
  target_compile_definitions(lib::${name} INTERFACE ${arg_DEFINE})
endfunction()

# gRPC, protobuf and Abseil are static: their 90 shared objects would double the start-up time.
pkg_check_modules(GRPC REQUIRED grpc++)
set(absl_archives ${GRPC_STATIC_LIBRARIES})
list(FILTER absl_archives INCLUDE REGEX "^absl_")
list(REMOVE_DUPLICATES absl_archives)
list(TRANSFORM absl_archives REPLACE "(.+)" "-l:lib\\1.a")
list(JOIN absl_archives "," absl_archives)
secateur_import(absl LINK "-Wl,--start-group,${absl_archives},--end-group" Threads::Threads)
secateur_import(protobuf LINK -l:libprotobuf.a z Threads::Threads)
secateur_import(grpc LINK -l:libgrpc++.a -l:libgrpc.a -l:libgpr.a -l:libupb.a
  -l:libaddress_sorting.a -l:libre2.a -l:libcares.a lib::protobuf lib::absl lib::openssl z)

secateur_import(beast LINK Threads::Threads)
secateur_import(boost_json LINK -l:libboost_json.a -l:libboost_container.a)
secateur_import(boost_url LINK -l:libboost_url.a)
secateur_import(brotli LINK brotlienc brotlidec)
secateur_import(curl LINK curl)
secateur_import(fmt LINK fmt DEFINE FMT_SHARED)
secateur_import(openssl LINK ssl crypto)
secateur_import(pcre2 LINK pcre2-8 DEFINE PCRE2_CODE_UNIT_WIDTH=8)
secateur_import(prometheus LINK prometheus-cpp-core)
secateur_import(simdjson LINK simdjson)
secateur_import(spdlog LINK spdlog lib::fmt
  DEFINE SPDLOG_SHARED_LIB SPDLOG_COMPILED_LIB SPDLOG_FMT_EXTERNAL)
secateur_import(sqlite LINK sqlite3)
secateur_import(xxhash LINK xxhash)
secateur_import(yaml LINK -l:libyaml-cpp.a)
secateur_import(zlib LINK z)
secateur_import(zstd LINK zstd)

secateur_import(gtest LINK gmock gtest_main gtest Threads::Threads)
secateur_import(rapidcheck LINK rapidcheck)
