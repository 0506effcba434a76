secateur_library(DEPS agent_database agent_conversation common_sql_sqlite)
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/agent/pins/*.sql)
secateur_embed(agent::PinMigrations ${migrations})
