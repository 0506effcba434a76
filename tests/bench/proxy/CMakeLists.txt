secateur_program(DEPS common_base common_http_client common_http_wire lib::boost_json tests_bench_gauges
  tests_support_wire)
target_compile_options(tests_bench_proxy PRIVATE -O1)
