secateur_library(DEPS common_sql_sqlite)
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/agent/*.sql)
secateur_embed(agent::Migrations ${migrations})
