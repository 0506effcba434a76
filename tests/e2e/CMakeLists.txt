secateur_test(DEPS common_http common_http_client tests_harness)
add_dependencies(tests_e2e cli)
