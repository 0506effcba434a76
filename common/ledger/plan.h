#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "common/ledger/groups.h"
#include "secateur/v1/ledger.pb.h"

// Turns a UsageQuery into what a store must read. Times are Unix seconds.
namespace secateur::ledger {

// The length of a stored row, in seconds. Rows start at multiples of it, so days are UTC days.
// Half hours are for zones such as India's, and only a server has them.
enum class Grain : int64_t { kMinute = 60, kHalfHour = 1800, kHour = 3600, kDay = 86400 };

// The start of the row that holds `time`.
constexpr int64_t RowStart(int64_t time, Grain grain) {
  return time - time % static_cast<int64_t>(grain);
}

// The rows of one grain whose start is in [from, to). Each of them lies within one bucket.
struct Read {
  Grain grain;
  int64_t from;
  int64_t to;

  bool operator==(const Read&) const = default;
};

// How far back a store still has its finer rows. Days are kept for as long as anything is.
struct Retention {
  int64_t minutes_since = 0;
  int64_t hours_since = 0;
  int64_t half_hours_since = std::numeric_limits<int64_t>::max();

  // Of the rows that hold `time`. Half hours only ever stand in for minutes that are kept.
  Grain FinestKept(int64_t time) const;
};

struct UsagePlan {
  absl::TimeZone zone;
  std::string resolution;
  // Bucket i is [edges[i], edges[i + 1]). With two edges a store need not group by time at all.
  std::vector<int64_t> edges;
  // What each bucket is called: its edge as it was asked for, before any move to fit the rows.
  std::vector<int64_t> starts;
  // They cover the window once, in the coarsest rows that will do.
  std::vector<Read> reads;

  std::vector<Grouping> groupings;
  // Whether to go by the labels that hosts have now, and not those that they had at the time.
  bool labels_now = false;

  std::vector<std::string> notes;
};

inline constexpr size_t kMaxTimeBuckets = 50'000;

// INVALID_ARGUMENT names the field at fault. `query.hosts` is left to the store.
absl::StatusOr<UsagePlan> PlanUsage(const v1::UsageQuery& query, absl::Time now,
                                    const Retention& retention);

}  // namespace secateur::ledger
