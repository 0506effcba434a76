#include "agent/accounting/books.h"

#include <algorithm>

#include "agent/accounting/pass_pricer.h"
#include "common/ledger/counts.h"
#include "common/ledger/plan.h"

namespace secateur::agent {
namespace {

constexpr size_t kSessionsInMemory = 10'000;

int64_t ToMicros(pricing::Picos picos) { return static_cast<int64_t>(picos / pricing::kMillion); }

pricing::Picos ToPicos(double micros) {
  return static_cast<pricing::Picos>(micros * static_cast<double>(pricing::kMillion));
}

// At the size of this prompt, which may decide the band. Nothing if a rate is missing.
std::optional<Warmer::Rates> RatesFor(const RequestRecord& record, int64_t prompt,
                                      pricing::Catalog& catalog) {
  const pricing::Pass own_model;
  const RequestPrices prices(catalog, record);
  const PassPricer pricer(prices, own_model, true);
  bool priced = true;
  const auto rate = [&](const pricing::Tokens& tokens) {
    const std::optional<pricing::Picos> price = pricer.Price(tokens);
    priced &= price.has_value();
    return static_cast<double>(price.value_or(0)) / static_cast<double>(pricing::kMillion * prompt);
  };
  const Warmer::Rates rates{rate({.input = prompt}), rate({.cache_read = prompt}),
                            rate({.short_write = prompt}), rate({.long_write = prompt})};
  return priced ? std::optional(rates) : std::nullopt;
}

// What a later ping needs of the record to be booked like it.
std::shared_ptr<const RequestRecord> OriginOf(const RequestRecord& record) {
  auto origin = std::make_shared<RequestRecord>(record);
  origin->pin_state = PinState::kPinned;
  origin->manifest = nullptr;
  origin->applied = origin->projected = origin->moved_from = nullptr;
  origin->prompt_sample.reset();
  origin->calls = {};
  return origin;
}

// For a ping or a projection.
Entry EntryBetweenRequests(const RequestRecord& record, const Valuation& value,
                           const std::vector<BillLine>& bill, absl::Time time) {
  static const std::shared_ptr<const ToolSizes> kNoSizes;
  static const ToolUse kNoUse;
  return {.record = record,
          .sizes = kNoSizes,
          .use = kNoUse,
          .value = value,
          .bill = bill,
          .model = bill[0].key.model(),
          .client = bill[0].key.client(),
          .time = std::max<int64_t>(absl::ToUnixSeconds(time), 0)};
}

}  // namespace

Books::Books(const v1::AccountState& saved, Recall recall)
    : recall_(std::move(recall)),
      warmer_(cache_, saved.keep_warm()),
      valuer_(saved),
      journal_(saved) {}

void Books::SetHostPricing(v1::PricingOverrides overrides) {
  host_pricing_ = std::move(overrides);
  catalog_.reset();
}

void Books::SetFleetPricing(v1::Pricing pricing) {
  fleet_pricing_ = std::move(pricing);
  catalog_.reset();
}

pricing::Catalog& Books::catalog() {
  if (!catalog_) catalog_.emplace(host_pricing_, fleet_pricing_);
  return *catalog_;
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
    cache_.held.Drop(record.cache.held);
    return;
  }
  const int64_t time = std::max<int64_t>(absl::ToUnixSeconds(record.end), 0);
  if (const int64_t day = ledger::RowStart(time, ledger::Grain::kDay); day != names_day_) {
    names_day_ = day;
    for (Names* names : {&client_names_, &tool_names_}) names->Forget();
    biller_.Forget();
  }

  const std::shared_ptr<const ToolSizes> sizes = sizer_.Measure(record);
  const std::string& id = record.conversation.empty() ? kUnknown : record.conversation;
  Session& session = Open(id, record);
  const ToolUse use = FollowToolUse(record, sizes.get(), session.memory);
  const Valuation value =
      valuer_.Value(record, sizes.get(), use, catalog(), *session.memory.mutable_last_turn());
  const std::vector<BillLine> bill = BillOf(record, value.metered);
  const Entry entry{.record = record,
                    .sizes = sizes,
                    .use = use,
                    .value = value,
                    .bill = bill,
                    .model = bill[0].key.model(),
                    .client = bill[0].key.client(),
                    .time = time};
  const v1::Counts posted = journal_.Post(entry);
  tools_.Note(entry, session.memory);
  revisions_.Note(entry, session.memory);
  tally_.Note(entry, posted);
  timeline_.Note(entry, id, posted);

  if (record.outcome == Outcome::kAnswered) session.memory.set_answered(true);
  AddToSession(id, entry, posted);
  KeepWarm(entry, posted);
}

void Books::AddToSession(const std::string& id, const Entry& entry, const v1::Counts& posted) {
  SessionChange& change = changed_[*sessions_.at(id).change];
  change.last_time = std::max(change.last_time, entry.time);
  change.client = entry.client;
  change.model = entry.model;
  ledger::Add(posted, change.counts);
}

void Books::KeepWarm(const Entry& entry, const v1::Counts& posted) {
  const RequestRecord& record = entry.record;
  const Valuation& value = entry.value;
  pricing::Picos surcharge = 0;
  for (const Saving& saving : value.savings) {
    if (saving.lever == ledger::Lever::kKeepWarm) surcharge += saving.added;
  }
  warmer_.NoteMoney(record.end, posted.cost_micros(), posted.net_micros(), ToMicros(surcharge));
  if (!record.cache.levers.keep_warm.on()) return warmer_.NoteMovedOn(record.cache.thread);
  if (record.status != 0) {
    warmer_.NoteRateLimit(record.cache.caller, record.end, record.cache.near_rate_limit);
  }
  const std::optional<Warmer::Rates> rates =
      value.cache_use ? RatesFor(record, value.cache_use->billed.Prompt(), catalog())
                      : std::nullopt;
  if (!rates) return cache_.held.Drop(record.cache.held);
  warmer_.Note({.use = *value.cache_use,
                .finding = value.cache,
                .rates = *rates,
                .client = entry.client,
                .calls_tools = !record.calls.empty(),
                .origin = OriginOf(record)});
  BookProjections(record.end);
}

void Books::BookProjections(absl::Time now) {
  for (const WarmProjection& projection : warmer_.TakeProjections()) {
    const RequestRecord& record = *projection.origin;
    const CacheLever& lever = record.cache.levers.keep_warm;
    const Valuation value{.savings = {{.lever = ledger::Lever::kKeepWarm,
                                       .list = lever.list,
                                       .revision = lever.revision,
                                       .projected = true,
                                       .avoided = ToPicos(projection.avoided),
                                       .added = ToPicos(projection.added)}}};
    const std::vector<BillLine> bill = BillOf(record, true);
    const Entry entry = EntryBetweenRequests(record, value, bill, now);
    const v1::Counts posted = journal_.PostSavings(entry);
    revisions_.NoteMoney(entry);
    tally_.NoteMoney(posted);
    Open(record.conversation, record);
    AddToSession(record.conversation, entry, posted);
  }
}

std::vector<BillLine> Books::BillOf(const RequestRecord& record, bool metered) {
  return biller_.LinesOf(record, metered, client_names_.Admit(record.client), catalog());
}

std::optional<Ping> Books::TakePing(absl::Time now) {
  std::optional<Ping> ping = warmer_.TakePing(now);
  if (ping) return ping;
  warmer_.Review(now);
  BookProjections(now);
  return std::nullopt;
}

void Books::BookPing(const Ping& ping, const PingResult& result) {
  if (warmer_.Finish(ping, result)) valuer_.NotePing(ping.thread, ping.time);
  if (result.client_gone) return;
  RequestRecord record = *ping.origin;
  record.start = record.end = ping.time;
  record.status = result.status;
  record.usage = result.usage;
  record.outcome = result.usage ? Outcome::kAnswered : Outcome::kFailed;
  const Valuation value = ValueSpend(record, catalog());
  const std::vector<BillLine> bill = BillOf(record, value.metered);
  const Entry entry = EntryBetweenRequests(record, value, bill, ping.time);
  const v1::Counts posted = journal_.PostPing(entry);
  revisions_.NoteMoney(entry, value.cost ? value.cost->picos : 0);
  tally_.NoteMoney(posted);
  timeline_.NotePing(entry, record.conversation, posted);
  Open(record.conversation, record);
  AddToSession(record.conversation, entry, posted);
  warmer_.NoteMoney(ping.time, 0, posted.net_micros(), posted.keep_warm_micros());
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
  warmer_.Save(*changes.state.mutable_keep_warm());
  return changes;
}

Totals Books::ReadTotals() {
  Totals totals = tally_.Read();
  totals.unbooked = unbooked_;
  for (const auto& [stop, count] : warmer_.stops()) totals.ping_stops.emplace(NameOf(stop), count);
  totals.held_bytes = static_cast<int64_t>(cache_.held.bytes());
  return totals;
}

}  // namespace secateur::agent
