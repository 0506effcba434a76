secateur_library(DEPS common_base common_system lib::postgres lib::sqlite)
