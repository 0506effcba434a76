#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "common/http/message/url.h"
#include "common/yaml/yaml.h"

namespace secateur::agent {

// The `proxy` of a host's file: the web proxy that the agent itself goes through. A service does
// not see its user's HTTPS_PROXY, and in a connected shell that names the agent.
struct CompanyProxy {
  std::optional<http::Url> https;
  std::optional<http::Url> http;
  std::vector<std::string> no_proxy;
  // The path of further roots to trust.
  std::string ca_file;
};

absl::StatusOr<CompanyProxy> ReadCompanyProxy(const yaml::Node& node);

}  // namespace secateur::agent
