secateur_program(COLD DEPS common_base common_http lib::boost_json tests_bench_gauges
  tests_support_traffic tests_support_wire)
