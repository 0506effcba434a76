#include "server/ledger/whole_days.h"

#include <algorithm>

namespace secateur::server {
namespace {

using ledger::Grain;
using ledger::Read;

constexpr int64_t kDay = static_cast<int64_t>(Grain::kDay);

// Books the part of each read that lies in [from, to).
void BookPart(const std::vector<Read>& reads, int64_t from, int64_t to,
              std::optional<int64_t> subtract_at, std::vector<Booking>& bookings) {
  for (auto read = std::ranges::upper_bound(reads, from, {}, &Read::to);
       from < to && read != reads.end() && read->from < to; ++read) {
    bookings.push_back({.read = {read->grain, std::max(read->from, from), std::min(read->to, to)},
                        .subtract_at = subtract_at});
  }
}

}  // namespace

std::vector<Booking> ByWholeDays(const ledger::UsagePlan& plan) {
  std::vector<Booking> bookings;
  if (plan.reads.empty()) return bookings;
  int64_t booked_until = plan.reads.front().from;
  for (size_t i = 1; i + 1 < plan.edges.size(); ++i) {
    const int64_t edge = plan.edges[i];
    const int64_t day = ledger::RowStart(edge, Grain::kDay);
    const int64_t end = day + kDay;
    // The last bucket may have been stretched, since nothing has happened after now.
    const int64_t next = i + 2 == plan.edges.size() ? plan.reads.back().to : plan.edges[i + 1];
    if (edge == day || day < booked_until || plan.edges[i - 1] > day || next < end) continue;
    BookPart(plan.reads, booked_until, day, std::nullopt, bookings);
    const bool starts_small = edge - day < end - edge;
    const int64_t larger = starts_small ? edge : day;
    bookings.push_back({.read = {Grain::kDay, day, end}, .add_at = larger});
    BookPart(plan.reads, starts_small ? day : edge, starts_small ? edge : end, larger, bookings);
    booked_until = end;
  }
  BookPart(plan.reads, booked_until, plan.reads.back().to, std::nullopt, bookings);
  return bookings;
}

}  // namespace secateur::server
