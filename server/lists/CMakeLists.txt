secateur_library(COLD DEPS server_advice server_fleet)
