secateur_library(PURE DEPS common_base common_yaml lib::boost_json proto)
secateur_embed(pricing::BundledFiles data/rates.txtpb)
