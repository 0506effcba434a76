secateur_library(COLD DEPS common_pki common_rpc_schema common_selector common_sql_postgres
  common_sql_sqlite proto)
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/server/*.sql)
secateur_embed(server::Migrations ${migrations})
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/server/postgres/*.sql)
secateur_embed(server::PostgresMigrations ${migrations})
