secateur_test(DEPS common_http tests_harness tests_support_wire)
add_dependencies(tests_e2e cli)
