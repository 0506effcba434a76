secateur_library(DEPS common_sql lib::postgres)
