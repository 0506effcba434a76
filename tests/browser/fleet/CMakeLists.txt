secateur_program(DEPS cli_serving demo_fleet)
