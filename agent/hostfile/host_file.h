#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "agent/exchange/caller_headers.h"
#include "agent/hostfile/company_proxy.h"
#include "agent/hostfile/keep_warm.h"
#include "common/yaml/yaml.h"
#include "secateur/v1/lists.pb.h"
#include "secateur/v1/pricing.pb.h"

namespace secateur::agent {

struct HostUpstream {
  std::string name;
  // Valid. Empty where the entry only says more about a built-in upstream.
  std::string url;
  // Whether its traffic is on a flat fee; unset leaves that to the kind of credential.
  std::optional<bool> subscription;
  // Whether it takes deferred tools; unset leaves that to its host and to `verify`.
  std::optional<bool> defers;
  // A command that prints AWS credentials, with which its requests are signed again.
  std::string credential_process;

  bool operator==(const HostUpstream&) const = default;
};

// What a host's YAML file says. An empty file says nothing.
struct HostFile {
  // Named `local`, and valid.
  v1::ToolList list;
  // `on_error: observe`, which turns every list of the host into an observed one.
  bool observe = false;
  v1::PricingOverrides pricing;
  std::vector<CallerHeader> callers;
  std::vector<HostUpstream> upstreams;
  CompanyProxy proxy;
  HostKeepWarm keep_warm;
};

// A failure names `file`, the line and the cause.
absl::StatusOr<HostFile> ParseHostFile(std::string_view text, std::string_view file);

// The `tool-prune` entry of a file's pipeline, if it has one. Checks the order of the plugins.
absl::StatusOr<std::optional<yaml::Node>> FindPrunePlugin(const yaml::Node& root);

}  // namespace secateur::agent
