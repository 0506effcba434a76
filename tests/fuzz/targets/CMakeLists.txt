secateur_library(DEPS agent_cache agent_edit agent_hostfile agent_meter agent_proxy cli_hosts cli_reconcile cli_tools server_rollout_plan)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer")
  target_compile_options(tests_fuzz_targets PRIVATE -O1)
endif()
