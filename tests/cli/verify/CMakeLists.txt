secateur_test(DEPS cli_verify tests_harness)
add_dependencies(tests_cli_verify cli)
