# conda-forge has no valijson.
include(CheckIncludeFileCXX)
check_include_file_cxx(valijson/schema.hpp HAS_VALIJSON)
if(HAS_VALIJSON)
  secateur_test(DEPS common_schema common_tokens lib::boost_json)
else()
  message(WARNING "valijson was not found, so the tests of common/schema are left out")
endif()
