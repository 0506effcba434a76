secateur_test(DEPS agent_storage)
