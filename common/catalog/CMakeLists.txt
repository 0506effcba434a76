secateur_library(PURE DEPS common_yaml)
target_compile_options(common_catalog PRIVATE -O1)
secateur_embed(catalog::EmbeddedCatalog known_tools.yaml)
