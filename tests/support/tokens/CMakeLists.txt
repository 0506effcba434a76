secateur_library(DEPS common_tokens)
secateur_embed_ranks(testing::OtherRanks cl100k_base p50k_base)
