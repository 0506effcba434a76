#include "agent/accounting/books.h"

#include <algorithm>

#include "common/ledger/counts.h"
#include "common/ledger/plan.h"

namespace secateur::agent {
namespace {

constexpr size_t kSessionsInMemory = 10'000;

}  // namespace

Books::Books(const v1::AccountState& saved, Recall recall)
    : recall_(std::move(recall)), valuer_(saved), journal_(saved) {}

void Books::SetHostPricing(v1::PricingOverrides overrides) {
  host_pricing_ = std::move(overrides);
  catalog_.reset();
}

void Books::SetFleetPricing(v1::Pricing pricing) {
  fleet_pricing_ = std::move(pricing);
  catalog_.reset();
}

Books::Session& Books::Open(const std::string& id, const RequestRecord& record) {
  const auto [known, added] = sessions_.try_emplace(id);
  Session& session = known->second;
  if (record.pin_state != PinState::kOpening) {
    if (added) session.memory = recall_(id);
  } else if (session.memory.answered()) {
    // Not a retry: a job that always opens with the same words has started again.
    session.memory.Clear();
  }
  if (!session.change) {
    session.change = changed_.size();
    const int64_t start = absl::ToUnixSeconds(record.start);
    changed_.push_back({.id = id, .first_time = start, .last_time = start});
  }
  return session;
}

void Books::Book(const RequestRecord& record) {
  static const std::string kUnknown = "(unknown)";
  if (journal_.size() + changed_.size() >= kMaxWaiting) {
    NoteUnbooked(1);
    return;
  }
  const int64_t time = std::max<int64_t>(absl::ToUnixSeconds(record.end), 0);
  if (const int64_t day = ledger::RowStart(time, ledger::Grain::kDay); day != names_day_) {
    names_day_ = day;
    for (Names* names : {&client_names_, &tool_names_}) names->Forget();
    biller_.Forget();
  }
  if (!catalog_) catalog_.emplace(host_pricing_, fleet_pricing_);

  const std::shared_ptr<const ToolSizes> sizes = sizer_.Measure(record);
  const std::string& id = record.conversation.empty() ? kUnknown : record.conversation;
  Session& session = Open(id, record);
  const Valuation value =
      valuer_.Value(record, sizes.get(), *catalog_, *session.memory.mutable_last_turn());
  const std::string& client = client_names_.Admit(record.client);
  const std::vector<BillLine> bill = biller_.LinesOf(record, value.metered, client, *catalog_);
  const Entry entry{.record = record,
                    .sizes = sizes,
                    .value = value,
                    .bill = bill,
                    .model = bill[0].key.model(),
                    .client = client,
                    .time = time};
  const v1::Counts posted = journal_.Post(entry);
  tools_.Note(entry, session.memory);
  revisions_.Note(entry, session.memory);
  tally_.Note(entry, posted);
  timeline_.Note(entry, id, posted);

  if (record.outcome == Outcome::kAnswered) session.memory.set_answered(true);
  SessionChange& change = changed_[*session.change];
  change.last_time = std::max(change.last_time, time);
  change.client = entry.client;
  change.model = entry.model;
  ledger::Add(posted, change.counts);
}

void Books::NoteUnbooked(int64_t requests) { unbooked_ += requests; }

Changes Books::TakeChanges(bool with_offers) {
  // What has not changed since the last call is on disk.
  if (sessions_.size() > kSessionsInMemory) {
    std::erase_if(sessions_, [](const auto& session) { return !session.second.change; });
  }
  Changes changes;
  journal_.MoveTo(changes.report);
  tools_.MoveTo(changes.report, with_offers);
  revisions_.MoveTo(changes.report);
  changes.report.set_unbooked_requests(unbooked_ - std::exchange(unbooked_reported_, unbooked_));
  changes.sessions = std::exchange(changed_, {});
  for (SessionChange& change : changes.sessions) {
    Session& session = sessions_.at(change.id);
    change.memory = session.memory.SerializeAsString();
    session.change.reset();
  }
  journal_.Save(changes.state);
  valuer_.Save(changes.state);
  return changes;
}

Totals Books::ReadTotals() {
  Totals totals = tally_.Read();
  totals.unbooked = unbooked_;
  return totals;
}

}  // namespace secateur::agent
