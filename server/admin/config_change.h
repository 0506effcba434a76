#pragma once

#include <span>
#include <string>
#include <vector>

#include "secateur/v1/admin_lists.pb.h"
#include "server/admin/api.h"

// The steps that all changes to the fleet's lists and prices share.
namespace secateur::server {

// What every edit of lists ends with.
absl::Status Conclude(Call& call, const v1::EditOptions& options);

absl::Status StorePricing(Call& call, const v1::Pricing& pricing);

void AddSelectors(const v1::ListChange& change, std::vector<std::string>& selectors);
// Counts the hosts that any of the selectors matches.
absl::StatusOr<v1::Reach> ReachOf(std::span<const std::string> selectors,
                                  std::span<const Host> hosts, absl::Time now);

}  // namespace secateur::server
