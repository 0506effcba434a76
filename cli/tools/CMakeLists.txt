secateur_library(DEPS cli_output proto lib::boost_json)
target_compile_options(cli_tools PRIVATE -O1)
