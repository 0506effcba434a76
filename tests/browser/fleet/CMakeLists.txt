secateur_program(DEPS cli_sample cli_serving)
