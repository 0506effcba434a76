secateur_test(DEPS common_schema lib::boost_json)
