secateur_library(PURE DEPS agent_edit)
