# Not for CTest: it waits for a cache to expire.
secateur_program(DEPS lib::gtest tests_harness tests_support)
