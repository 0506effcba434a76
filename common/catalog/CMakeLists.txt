secateur_library(PURE COLD DEPS common_yaml)
secateur_embed(catalog::EmbeddedCatalog known_tools.yaml)
