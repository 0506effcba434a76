secateur_test(DEPS common_http tests_harness)
add_dependencies(tests_e2e cli)
