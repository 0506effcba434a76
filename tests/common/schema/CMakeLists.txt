secateur_test(DEPS common_schema common_tokens lib::boost_json)
