secateur_library(DEPS agent_account common_http common_protojson lib::prometheus)
target_compile_options(agent_api PRIVATE -O1)
