# The layer checks must be able to fail: each test builds a tiny project that breaks one rule.
function(expect_refusal name complaint)
  add_test(NAME tests_cmake_${name} COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}
    -DSCRATCH=${CMAKE_CURRENT_BINARY_DIR}/${name} ${ARGN}
    -P ${CMAKE_CURRENT_SOURCE_DIR}/build_offender.cmake)
  set_tests_properties(tests_cmake_${name} PROPERTIES PASS_REGULAR_EXPRESSION ${complaint})
endfunction()

expect_refusal(agent_links_server "agent_x may not link server_y" "-DRULE=DEPS server_y")
expect_refusal(pure_links_sqlite "agent_x may not link lib::sqlite" "-DRULE=PURE DEPS lib::sqlite")
expect_refusal(agent_includes_server "needs[ \n]+server_y" "-DINCLUDE=server/y/y.h")
