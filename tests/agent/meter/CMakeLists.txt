secateur_test(DEPS agent_meter)
