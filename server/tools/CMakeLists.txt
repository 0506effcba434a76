secateur_library(DEPS server_admin server_tools_advice)
target_compile_options(server_tools PRIVATE -O1)
