secateur_isolated_test(walkthrough_test.js)
add_test(NAME tests_docs_links WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/links_test.js)
