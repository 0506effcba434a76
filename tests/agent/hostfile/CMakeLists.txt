secateur_test(DEPS agent_hostfile)
