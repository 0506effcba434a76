secateur_test(DEPS common_protos proto)
