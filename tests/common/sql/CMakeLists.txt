secateur_test(DEPS common_sql_sqlite)
