secateur_test(DEPS agent_api agent_storage common_tokens)
