#pragma once

#include <absl/status/statusor.h>

#include "common/yaml/writer.h"
#include "common/yaml/yaml.h"
#include "secateur/v1/pricing.pb.h"

// The `pricing:` section of a host's file and of the fleet's.
namespace secateur::pricing {

// `section` is the value of `pricing:`, and may be absent. An error names file, line and cause.
absl::StatusOr<v1::PricingOverrides> ParseOverrides(const yaml::Node& section);

// Writes the value of `pricing:`, so that ParseOverrides gives `overrides` back.
void WriteOverrides(const v1::PricingOverrides& overrides, yaml::Writer& writer);

}  // namespace secateur::pricing
