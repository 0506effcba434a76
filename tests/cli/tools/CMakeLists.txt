secateur_test(DEPS cli_tools common_base common_codec common_http tests_harness lib::sqlite)
add_dependencies(tests_cli_tools cli)
