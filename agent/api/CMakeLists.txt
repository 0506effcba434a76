secateur_library(DEPS agent_account common_http common_metrics common_protojson)
target_compile_options(agent_api PRIVATE -O1)
