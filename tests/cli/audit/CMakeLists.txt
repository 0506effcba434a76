secateur_test(DEPS cli_tools common_http tests_harness)
add_dependencies(tests_cli_audit cli)
