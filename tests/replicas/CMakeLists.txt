# Not for CTest: it takes minutes, and needs HAProxy.
secateur_program(DEPS common_http lib::gtest tests_bench_crowd tests_support_postgres)
