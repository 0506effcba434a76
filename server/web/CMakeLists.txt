secateur_library(DEPS common_http common_protojson lib::prometheus server_admin)
target_compile_options(server_web PRIVATE -O1)
