secateur_test(DEPS cli_tools common_base common_codec common_http lib::sqlite tests_harness)
add_dependencies(tests_cli_tools cli)
