#pragma once

#include <cstdint>

#include <absl/status/statusor.h>

#include "common/yaml/yaml.h"

namespace secateur::agent {

// The `keep_warm:` section of a host's file, which is the host's consent to pings.
struct HostKeepWarm {
  // 0 without the section.
  int64_t daily_limit_micros = 0;
  // For the requests that are held.
  int64_t memory_mib = 256;
};

absl::StatusOr<HostKeepWarm> ReadKeepWarm(const yaml::Node& section);

}  // namespace secateur::agent
