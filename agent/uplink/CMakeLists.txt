secateur_library(COLD DEPS common_rpc common_rules common_sql common_system proto)
target_compile_definitions(agent_uplink PRIVATE SECATEUR_VERSION="${PROJECT_VERSION}")
