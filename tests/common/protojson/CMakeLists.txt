secateur_test(DEPS common_protojson proto)
