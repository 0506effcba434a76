secateur_library(COLD DEPS server_admin server_advice)
