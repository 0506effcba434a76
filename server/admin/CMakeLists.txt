secateur_library(COLD DEPS common_pricing server_fleet)
