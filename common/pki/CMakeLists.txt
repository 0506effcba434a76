secateur_library(DEPS common_base lib::openssl)
target_compile_options(common_pki PRIVATE -O1)
