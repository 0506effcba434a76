secateur_library(PURE DEPS common_base lib::brotli lib::zlib lib::zstd)
