# Everything that the build and the tests need, for a system that is not Debian: see docs/install.md.
name: secateur
channels: [conda-forge]
dependencies:
  - clang
  - clangxx
  - ccache
  - cmake
  - ninja
  - nodejs
  - pkg-config
  - brotli
  - cli11
  - fmt
  - gmock
  - gtest
  - libabseil
  - libboost-devel
  - libcurl
  - libgrpc
  - libpq
  - libprotobuf
  - libsqlite
  - openssl
  - pcre2
  - prometheus-cpp
  - rapidcheck
  - simdjson
  - spdlog >=1.15
  - tomlplusplus
  - xxhash
  - yaml-cpp
  - zlib
  - zstd
  # For the tests.
  - curl
  - postgresql
