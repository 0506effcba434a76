#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "common/sql/connection.h"

// Times in which the ledger may lack figures. Times are Unix seconds.
namespace secateur::server {

// Stored, so never renumber them.
enum class GapCause {
  kKilled = 1,
  kBatchesLost = 2,
  kBatchInvalid = 3,
  kUnbooked = 4,
  kLeftUnflushed = 5,
  kRestored = 6,
  kDatabaseLost = 7,
};

inline constexpr int64_t kAnyHost = 0;

struct Gap {
  int64_t host = kAnyHost;
  GapCause cause = GapCause::kKilled;
  int64_t from = 0;
  int64_t to = 0;
};

// Finishes "Figures may be missing: ".
std::string_view Describe(GapCause cause);

// Gaps of one epoch and cause that start on the same day become one.
absl::Status AddGap(sql::Connection& db, int64_t epoch, const Gap& gap);
absl::StatusOr<bool> HasGap(sql::Connection& db, int64_t epoch, GapCause cause);
absl::Status CloseGap(sql::Connection& db, int64_t epoch, GapCause cause);

// Those that touch [from, to).
absl::StatusOr<std::vector<Gap>> GapsWithin(sql::Connection& db, int64_t from, int64_t to);

}  // namespace secateur::server
