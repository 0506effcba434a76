# Unpacks the BPE ranks of js-tiktoken (MIT) into OUT. The package is fetched once for each user.
cmake_minimum_required(VERSION 3.25)
set(version 1.0.21)
set(sha256 3b1f24b185565ca9a8d8f51466dfc4f99d67f1f05bc009258710ddb7a8d810fa)

set(cache "$ENV{HOME}/.cache/secateur")
if(DEFINED ENV{XDG_CACHE_HOME})
  set(cache "$ENV{XDG_CACHE_HOME}/secateur")
endif()
set(archive ${cache}/js-tiktoken-${version}.tgz)

file(LOCK ${archive}.lock)
if(NOT EXISTS ${archive})
  execute_process(COMMAND npm pack --silent js-tiktoken@${version}
    WORKING_DIRECTORY ${cache} OUTPUT_QUIET RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "`npm pack js-tiktoken@${version}` failed (${failed}). "
      "To build offline, put that package at ${archive}")
  endif()
endif()
file(SHA256 ${archive} actual)
if(NOT actual STREQUAL sha256)
  message(FATAL_ERROR "${archive} has the wrong checksum: delete it and build again")
endif()
file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${OUT} PATTERNS package/dist/ranks/*.cjs TOUCH)
