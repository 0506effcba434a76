secateur_test(DEPS common_http server_rollout)
