secateur_test(DEPS tests_harness)
add_dependencies(tests_cli_fleet cli)
