secateur_test(DEPS common_json lib::boost_json)
