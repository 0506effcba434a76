secateur_library(DEPS common_pricing server_fleet)
target_compile_options(server_admin PRIVATE -O1)
