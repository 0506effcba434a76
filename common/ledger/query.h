#pragma once

#include <map>
#include <string>

#include <absl/status/statusor.h>

#include "secateur/v1/ledger.pb.h"

namespace secateur::ledger {

// Reads the decoded parameters of `GET /v1/usage`, which are named as the query's fields.
// INVALID_ARGUMENT for any other name: a misspelt filter must not widen the answer.
absl::StatusOr<v1::UsageQuery> QueryFromParameters(
    const std::map<std::string, std::string, std::less<>>& parameters);

}  // namespace secateur::ledger
