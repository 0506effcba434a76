secateur_test(DEPS cli_output tests_harness)
add_dependencies(tests_cli_money cli)
