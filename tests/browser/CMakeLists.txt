add_test(NAME tests_browser COMMAND bash tests/browser/check.sh
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(tests_browser PROPERTIES
  TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT SECATEUR_BUILD=${CMAKE_BINARY_DIR})
