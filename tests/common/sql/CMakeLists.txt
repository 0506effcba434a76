secateur_store_test(DEPS common_sql)
