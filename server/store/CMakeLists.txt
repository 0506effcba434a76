secateur_library(DEPS common_pki common_rpc_schema common_selector common_sql_postgres
  common_sql_sqlite proto)
target_compile_options(server_store PRIVATE -O1)
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/server/*.sql)
secateur_embed(server::Migrations ${migrations})
file(GLOB migrations CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/migrations/server/postgres/*.sql)
secateur_embed(server::PostgresMigrations ${migrations})
