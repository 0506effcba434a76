#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "agent/accounting/evidence.h"
#include "agent/accounting/journal.h"
#include "agent/accounting/names.h"
#include "agent/accounting/revisions.h"
#include "agent/accounting/timeline.h"
#include "agent/accounting/totals.h"
#include "agent/accounting/valuer.h"
#include "agent/cache/warmer.h"
#include "common/pricing/catalog.h"

namespace secateur::agent {

// What has happened in one conversation since the last commit.
struct SessionChange {
  std::string id;
  // Unix seconds.
  int64_t first_time = 0;
  int64_t last_time = 0;
  std::string client;
  std::string model;
  v1::Counts counts;
  // A v1::ConversationMemory, which replaces the stored one.
  std::string memory;
};

// What one commit stores.
struct Changes {
  v1::Report report;
  std::vector<SessionChange> sessions;
  v1::AccountState state;

  bool empty() const { return report.ByteSizeLong() == 0; }
};

// One agent's accounts in memory: takes requests, and gives changes to store. Not thread-safe.
class Books {
 public:
  // Rows and conversations that may wait for a commit. Past that, a request is counted as unbooked.
  static constexpr size_t kMaxWaiting = 100'000;

  // Gives the stored memory of a conversation, or an empty one.
  using Recall = std::function<v1::ConversationMemory(const std::string& id)>;

  Books(const v1::AccountState& saved, Recall recall);
  Books(const Books&) = delete;
  Books& operator=(const Books&) = delete;

  // For the requests that are booked from now on.
  void SetHostPricing(v1::PricingOverrides overrides);
  void SetFleetPricing(v1::Pricing pricing);

  void Book(const RequestRecord& record);
  void NoteUnbooked(int64_t requests);

  // For the request path, which may use it at any time.
  CacheState& cache() { return cache_; }
  // See Warmer. With no ping due, this catches up on the pauses that go on.
  std::optional<Ping> TakePing(absl::Time now);
  void BookPing(const Ping& ping, const PingResult& result);
  absl::Time NextPingDue() const { return warmer_.NextDue(); }

  // All since the last call, which must be stored by now. See ToolEvidence for `with_offers`.
  Changes TakeChanges(bool with_offers);

  Totals ReadTotals();
  const Timeline& timeline() const { return timeline_; }

 private:
  struct Session {
    v1::ConversationMemory memory;
    // Into `changed_`.
    std::optional<size_t> change;
  };

  pricing::Catalog& catalog();
  Session& Open(const std::string& id, const RequestRecord& record);
  void AddToSession(const std::string& id, const Entry& entry, const v1::Counts& posted);
  void KeepWarm(const Entry& entry, const v1::Counts& posted);
  void BookProjections(absl::Time now);
  std::vector<BillLine> BillOf(const RequestRecord& record, bool metered);

  Recall recall_;
  v1::PricingOverrides host_pricing_;
  v1::Pricing fleet_pricing_;
  // Made for the first request, so that an idle agent does not hold the price table.
  std::optional<pricing::Catalog> catalog_;

  // The limits are for a day.
  int64_t names_day_ = 0;
  Biller biller_;
  Names client_names_{50};
  Names tool_names_{5000};

  CacheState cache_;
  Warmer warmer_;
  Sizer sizer_;
  Valuer valuer_;
  Journal journal_;
  ToolEvidence tools_{tool_names_, sizer_};
  RevisionEvidence revisions_{tool_names_};
  Tally tally_;
  Timeline timeline_;
  std::unordered_map<std::string, Session> sessions_;
  std::vector<SessionChange> changed_;
  int64_t unbooked_ = 0;
  int64_t unbooked_reported_ = 0;
};

}  // namespace secateur::agent
