#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "common/rpc/client.h"
#include "secateur/v1/admin_lists.pb.h"

namespace secateur::cli {

// What `diff` and `apply` say of a file's prices.
struct PriceReview {
  // Indented lines, each with its values.
  std::string changes;
  // For standard error.
  std::string warnings;
};

// Holds the declared prices against the server's. Call it before they are applied.
absl::StatusOr<PriceReview> ReviewPrices(const rpc::Client& client,
                                         const v1::Declaration& declaration);

}  // namespace secateur::cli
