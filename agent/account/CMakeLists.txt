secateur_library(DEPS agent_books common_sql)
