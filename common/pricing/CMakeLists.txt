secateur_library(PURE DEPS common_base common_yaml proto)
secateur_embed(pricing::BundledFiles data/rates.txtpb)
