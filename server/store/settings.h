#pragma once

#include <string>
#include <string_view>

#include <absl/time/time.h>

#include "common/sql/connection.h"
#include "secateur/v1/lists.pb.h"

namespace secateur::v1 {
class Pricing;
}

// What the fleet has just one of.
namespace secateur::server {

struct Settings {
  // Grows with each MarkChanged.
  int64_t change = 0;
  v1::Halt halt = v1::HALT_UNSPECIFIED;
  int64_t move_generation = 0;
  // Empty until prices are first set.
  std::string pricing_version;
};

absl::StatusOr<Settings> GetSettings(sql::Connection& db);

// Every server on this database works out its hosts' configs again once this commits. Returns the
// new Settings::change. The setters below call it.
absl::StatusOr<int64_t> MarkChanged(sql::Connection& db);

absl::Status SetHalt(sql::Connection& db, v1::Halt halt);

// Moves the running conversations that are not bound to the current lists.
absl::Status RaiseMoveGeneration(sql::Connection& db, absl::Time now);

absl::StatusOr<v1::Pricing> GetPricing(sql::Connection& db);
absl::Status SetPricing(sql::Connection& db, const v1::Pricing& pricing);

// SHA-256 of the CA certificate that replicas must have; empty until the first has started.
absl::StatusOr<std::string> GetAuthority(sql::Connection& db);
absl::Status SetAuthority(sql::Connection& db, std::string_view fingerprint);

// A short digest that names a version of something.
std::string VersionOf(std::string_view bytes);

}  // namespace secateur::server
