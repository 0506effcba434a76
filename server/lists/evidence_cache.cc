#include "server/lists/evidence_cache.h"

#include <algorithm>

#include "common/base/status.h"
#include "common/ledger/plan.h"
#include "server/ledger/closed_days.h"
#include "server/ledger/evidence.h"

namespace secateur::server {
namespace {

// Each takes 128 bytes for a tool on a host.
constexpr size_t kMaxSpans = 2;

}  // namespace

absl::Status EvidenceCache::AddTo(tools::Evidence& evidence, sql::Connection& db, absl::Time since,
                                  absl::Time now) {
  const int64_t from = ledger::RowStart(absl::ToUnixSeconds(since), ledger::Grain::kDay);
  // Rows expire with no change of stamp.
  const bool is_expiring = absl::FromUnixSeconds(from) < now - kKeepEvidence + absl::Hours(24);
  const int64_t until = is_expiring ? from : std::max(from, FirstOpenDay(now));
  if (from < until) RETURN_IF_ERROR(AddClosedDays(evidence, db, from, until));
  return VisitToolRows(
      db, absl::FromUnixSeconds(until), [&](int64_t host) { return evidence.hosts.contains(host); },
      [&](int64_t host, const v1::ToolRow& row) { evidence.Add(host, row); });
}

absl::Status EvidenceCache::AddClosedDays(tools::Evidence& evidence, sql::Connection& db,
                                          int64_t from, int64_t until) {
  ASSIGN_OR_RETURN(auto stamps, LateStamps(db));
  // Those who ask at once wait for one reading.
  const std::scoped_lock lock(mutex_);
  Span& span = SpanOf(from, until);
  absl::flat_hash_map<int64_t, int64_t> unread;
  for (const auto& [host, labels] : evidence.hosts) {
    const int64_t stamp = stamps[host];
    const auto known = span.stamps.find(host);
    if (known != span.stamps.end() && known->second == stamp) continue;
    span.stamps.erase(host);
    span.sums.Forget(host);
    unread[host] = stamp;
  }
  if (!unread.empty()) {
    RETURN_IF_ERROR(VisitToolDays(
        db, from, until, [&](int64_t host) { return unread.contains(host); },
        [&](int64_t host, const v1::Report& day) { span.sums.Add(host, day); }));
    span.stamps.insert(unread.begin(), unread.end());
  }
  span.sums.AddTo(evidence);
  return absl::OkStatus();
}

EvidenceCache::Span& EvidenceCache::SpanOf(int64_t from, int64_t until) {
  const auto kept = std::ranges::find_if(
      spans_, [&](const Span& span) { return span.from == from && span.until == until; });
  if (kept != spans_.end()) {
    spans_.splice(spans_.begin(), spans_, kept);
  } else {
    if (spans_.size() == kMaxSpans) spans_.pop_back();
    spans_.push_front({.from = from, .until = until});
  }
  return spans_.front();
}

}  // namespace secateur::server
