# Not for CTest: it needs the namespaces that run.sh makes.
secateur_program(DEPS lib::gtest tests_harness tests_support)
