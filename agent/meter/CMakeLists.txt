secateur_library(PURE DEPS agent_dialect lib::absl)
