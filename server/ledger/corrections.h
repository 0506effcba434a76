#pragma once

#include <string>
#include <vector>

#include <absl/time/time.h>

#include "common/sql/connection.h"
#include "secateur/v1/admin_usage.pb.h"
#include "secateur/v1/pricing.pb.h"

// A booked figure is never overwritten. A correction books a row's opposite under the row's key,
// and the right figures under a key with the right rates, both marked with its own number. So the
// sum over corrections is always the row as it now stands, repricing twice changes nothing, and
// work that was interrupted can simply be begun again.
namespace secateur::server {

// Does the next part of the request, as the only writer. `pricing` is the fleet's.
absl::StatusOr<v1::RepriceResponse> RepriceSome(sql::Connection& db,
                                                const v1::RepriceRequest& request,
                                                const v1::Pricing& pricing,
                                                const std::string& author, absl::Time now);

// The newest 1,000, newest first.
absl::StatusOr<std::vector<v1::Correction>> ListCorrections(sql::Connection& db);

}  // namespace secateur::server
