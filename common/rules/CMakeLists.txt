secateur_library(PURE DEPS common_base common_yaml proto)
secateur_embed(catalog::EmbeddedCatalog known_tools.yaml)
