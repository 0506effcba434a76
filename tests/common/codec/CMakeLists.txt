secateur_test(DEPS common_codec)
