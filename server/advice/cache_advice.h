#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "server/advice/evidence.h"

namespace secateur::tools {

// A word for a list's `cache` that should pay.
struct CacheAdvice {
  std::string_view word;
  // An estimate, over the evidence's days.
  int64_t saving_micros = 0;
  std::string reason;
};

// For one client. A switch is advised where it should save at least 1% of what the client spends,
// judged by at least `min_requests` that missed the cache.
std::vector<CacheAdvice> AdviseOnCache(const std::string& client, const ClientSpend& spend,
                                       int64_t min_requests);

}  // namespace secateur::tools
