#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace secateur::pricing {

// Tokens by the rate that they are billed at. No token stands in two of these.
struct Tokens {
  int64_t input = 0;
  int64_t cache_read = 0;
  // At the provider's default lifetime (5 or 30 minutes), and at its long one (1 or 12 hours).
  int64_t short_write = 0;
  int64_t long_write = 0;
  int64_t output = 0;

  int64_t Prompt() const { return input + cache_read + short_write + long_write; }
  bool operator==(const Tokens&) const = default;
};

// One sampling pass of a request.
struct Pass {
  // Empty for the request's own model.
  std::string model;
  Tokens tokens;
  // False for a pass, such as a compaction or an advisor's, whose prompt is not the request's.
  bool carries_tools = true;

  bool operator==(const Pass&) const = default;
};

// What a provider said that one request used. Modifiers are as it spelled them, or empty.
struct Usage {
  // The billed passes: one, unless the provider lists iterations.
  std::vector<Pass> passes;
  std::string service_tier;
  std::string speed;
  std::string region;
  int64_t web_searches = 0;

  bool operator==(const Usage&) const = default;
};

}  // namespace secateur::pricing
