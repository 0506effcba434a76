secateur_library(COLD DEPS common_http_message common_pki common_protos common_system common_yaml
  lib::grpc)
