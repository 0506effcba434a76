#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "secateur/v1/pricing.pb.h"

namespace secateur::pricing {

// A price map in LiteLLM's format.
struct PriceMap {
  // For messages.
  std::string file;
  std::string json;
};

struct Imported {
  // Its rows are in order of name. Date and source are left to the caller.
  v1::RateTable table;
  // Chat models that were left out.
  int64_t of_other_providers = 0;
  int64_t without_rates = 0;
  // File, line and cause for each entry that was left out for a negative or absurd price, of which
  // public maps have a few, or for what looks like a slip of the pen.
  std::vector<std::string> refused;
  // The same for each price that is null. Its entry is taken without it.
  std::vector<std::string> null_prices;
};

// Takes the chat models of the vendors and clouds whose dialects the agent speaks, and of
// `more_providers`. An entry of a later map replaces the whole of an earlier one. An error names
// file, line and cause.
absl::StatusOr<Imported> Import(const std::vector<PriceMap>& maps,
                                const std::vector<std::string>& more_providers = {});

}  // namespace secateur::pricing
