#include "agent/cache/warmer.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>

#include "agent/cache/lifetimes.h"

namespace secateur::agent {
namespace {

constexpr size_t kMostPauses = 10'000;
// Further clients share the tables of the empty name.
constexpr size_t kMostTables = 60;
// A request is known only once it has ended, so a pause is taken to go on only up to this long ago.
constexpr absl::Duration kLongestRequest = absl::Minutes(10);
constexpr absl::Duration kReviewInterval = absl::Minutes(5);
// A ping that left later than this before the expiry might arrive after it, and pay for a write.
constexpr absl::Duration kLeastMargin = absl::Seconds(3);
// For each ping that a pause has had, its next must leave this many in the budget.
constexpr int kReservedPings = 2;
constexpr absl::Duration kRateLimitBackoff = absl::Minutes(5);
constexpr absl::Duration kAfterBadPing = absl::Hours(24);
constexpr absl::Duration kAfterLostCache = absl::Hours(1);

// The long lifetime is paid for in advance, so it needs this much evidence and this much of a lead.
constexpr double kLeastRequests = 200;
constexpr double kLeadOverPings = 1.1;
// Enough of the budget is kept for a next turn that adds this share to the prompt.
constexpr double kStepShare = 0.1;
constexpr double kFade = 1 - 1.0 / 2000;

Stakes StakesOf(const Warmer::Answered& answered) {
  const Warmer::Rates& rates = answered.rates;
  const pricing::Tokens& billed = answered.use.billed;
  const auto cached = static_cast<double>(billed.Prompt() - billed.input);
  const double at_risk =
      std::max(cached - static_cast<double>(answered.finding.warm_elsewhere_tokens), 0.0);
  const bool is_long = answered.use.lifetime > kShortLifetime;
  return {.lifetime = answered.use.lifetime,
          .ping_cost = cached * rates.read + static_cast<double>(billed.input) * rates.input,
          .miss_cost = at_risk * ((is_long ? rates.long_write : rates.short_write) - rates.read),
          .long_surcharge = at_risk * (rates.long_write - rates.short_write)};
}

double Written(const pricing::Tokens& billed) {
  return static_cast<double>(billed.short_write + billed.long_write);
}

// What was written, less what a cache that had lasted would have held.
double NewlyWritten(const Warmer::Answered& answered) {
  const CacheFinding& finding = answered.finding;
  const int64_t again = finding.cause == ledger::Cause::kExpired ? finding.wasted_tokens : 0;
  return std::max(Written(answered.use.billed) - static_cast<double>(again), 0.0);
}

// A side request, a subagent and a one-shot job look like a conversation's first turn.
int MostPings(const CacheNotes& notes, v1::PauseKind kind, bool attended) {
  if (!notes.can_ping || (notes.from_subagent && kind != v1::PAUSE_KIND_TOOL)) return 0;
  return attended && !notes.from_subagent ? INT_MAX : 1;
}

std::optional<PingStop> FaultOf(const PingResult& result) {
  if (result.client_gone) return PingStop::kClientGone;
  if (result.status / 100 == 4) return PingStop::kRefused;
  if (!result.usage || result.usage->passes.empty()) return PingStop::kNoAnswer;
  const std::vector<pricing::Pass>& passes = result.usage->passes;
  if (std::ranges::any_of(passes,
                          [](const pricing::Pass& pass) { return pass.tokens.output > 0; })) {
    return PingStop::kHadOutput;
  }
  const pricing::Tokens& billed = passes.front().tokens;
  if (billed.Prompt() - billed.cache_read > billed.cache_read) return PingStop::kCacheLost;
  return std::nullopt;
}

}  // namespace

std::string_view NameOf(PingStop stop) {
  static constexpr std::array<std::string_view, 12> kNames = {
      "not_worth_it", "moved_on",   "not_held", "client_gone", "refused",     "no_answer",
      "cache_lost",   "had_output", "too_late", "rate_limit",  "daily_limit", "loss_limit"};
  return kNames.at(static_cast<size_t>(stop));
}

absl::Time Warmer::Pause::NextPing() const {
  return pings_sent < pings_planned ? renewed + stakes.lifetime - kPingMargin
                                    : absl::InfiniteFuture();
}

Warmer::Warmer(CacheState& state, const v1::KeepWarmState& saved)
    : state_(state), budget_(saved.budget()), observed_budget_(saved.observed_budget()) {
  for (const v1::PauseCounts& counts : saved.pauses()) {
    tables_.try_emplace({counts.client(), counts.kind()}, counts.kind(), counts);
  }
}

void Warmer::Save(v1::KeepWarmState& saved) const {
  *saved.mutable_budget() = budget_.state();
  *saved.mutable_observed_budget() = observed_budget_.state();
  for (const auto& [key, table] : tables_) {
    v1::PauseCounts& counts = *saved.add_pauses();
    counts.set_client(key.first);
    counts.set_kind(key.second);
    table.Save(counts);
  }
}

PauseTable& Warmer::TableFor(const std::string& client, v1::PauseKind kind) {
  const bool has_room = tables_.size() < kMostTables || tables_.contains({client, kind});
  return tables_.try_emplace({has_room ? client : "", kind}, kind).first->second;
}

double Warmer::Left(bool observed, absl::Time now) const {
  const KeepWarmBudget& budget = observed ? observed_budget_ : budget_;
  const int64_t limit = state_.held.daily_limit_micros();
  // An observed list needs no consent, and so may have no daily limit.
  if (observed && limit == 0) return budget.LeftToLose(now);
  return std::min(budget.LeftToday(now, limit), budget.LeftToLose(now));
}

void Warmer::NoteMoney(absl::Time now, int64_t spend, int64_t net, int64_t outlay) {
  budget_.Note(now, spend, net, outlay);
  observed_budget_.Note(now, spend, net, outlay);
}

void Warmer::NoteMovedOn(uint64_t thread) {
  if (auto pause = pauses_.extract(thread)) Stop(pause.mapped(), PingStop::kMovedOn);
}

void Warmer::NoteRateLimit(uint64_t caller, absl::Time now, bool near) {
  callers_[caller].rate_limited_until = near ? now + kRateLimitBackoff : absl::InfinitePast();
}

void Warmer::Project(std::shared_ptr<const RequestRecord> origin, absl::Time now, double avoided,
                     double added) {
  observed_budget_.Note(now, 0, std::llround(avoided - added), std::llround(added));
  projections_.push_back({std::move(origin), avoided, added});
}

void Warmer::Stop(Pause& pause, PingStop reason) {
  if (pause.pings_planned > 0 && !pause.observed) ++stops_[reason];
  pause.pings_planned = 0;
  state_.held.Drop(std::exchange(pause.held, 0));
}

std::optional<PingStop> Warmer::Obstacle(const Pause& pause, absl::Time now) {
  const Caller& caller = callers_[pause.caller];
  const KeepWarmBudget& budget = pause.observed ? observed_budget_ : budget_;
  const double cost = pause.stakes.ping_cost;
  if (now + kLeastMargin > pause.renewed + pause.stakes.lifetime) return PingStop::kTooLate;
  if (caller.no_pings_until > now) return PingStop::kRefused;
  if (caller.rate_limited_until > now) return PingStop::kRateLimit;
  // The first pings of a pause are the likeliest to pay, so a tight budget is kept for those.
  if (budget.LeftToLose(now) < cost * (1 + kReservedPings * pause.pings_sent))
    return PingStop::kLossLimit;
  if (Left(pause.observed, now) < cost) return PingStop::kDailyLimit;
  return std::nullopt;
}

void Warmer::PlayObservedPings(Pause& pause, absl::Time until) {
  for (absl::Time due = pause.NextPing(); pause.observed && due < until; due = pause.NextPing()) {
    if (const std::optional<PingStop> obstacle = Obstacle(pause, due))
      return Stop(pause, *obstacle);
    Project(pause.origin, due, 0, pause.stakes.ping_cost);
    pause.renewed = due;
    ++pause.pings_sent;
  }
}

void Warmer::End(Pause& pause, const Answered& answered) {
  const absl::Time now = answered.use.start;
  pause.table->Count(pause.counted, now - pause.start, true);
  PlayObservedPings(pause, now);
  state_.held.Drop(pause.held);

  const CacheFinding& finding = answered.finding;
  const absl::Duration lifetime = pause.would_be_long ? kLongLifetime : pause.stakes.lifetime;
  if (pause.observed && finding.extends_last && finding.cause == ledger::Cause::kExpired &&
      now <= pause.renewed + lifetime) {
    const Rates& rates = answered.rates;
    const double write = answered.use.billed.long_write > 0 ? rates.long_write : rates.short_write;
    Project(answered.origin, now, static_cast<double>(finding.wasted_tokens) * (write - rates.read),
            0);
  }
}

bool Warmer::WeighLongLifetime(const Answered& answered, const Pause& pause, const PingPlan& plan) {
  const CacheNotes& notes = answered.use.notes;
  const double surcharge =
      NewlyWritten(answered) * (answered.rates.long_write - answered.rates.short_write);
  Caller& caller = callers_[notes.caller];
  const auto add = [](double& sum, double more) { sum = sum * kFade + more; };
  add(caller.requests, 1);
  add(caller.conversations, notes.outline.opening ? 1 : 0);
  add(caller.by_pings, caller.no_pings_until > pause.start ? 0 : plan.expected_net);
  add(caller.by_long_lifetime, ExpectedNetOfLongLifetime(*pause.table, pause.stakes) - surcharge);
  add(caller.long_surcharges, surcharge);

  const double left = Left(pause.observed, pause.start);
  if (!pause.observed)
    state_.callers.AllowLongLifetime(left >= kStepShare * pause.stakes.long_surcharge);
  return notes.can_lengthen && caller.requests >= kLeastRequests &&
         caller.by_long_lifetime > kLeadOverPings * caller.by_pings &&
         left >= std::max(caller.long_surcharges / std::max(caller.conversations, 1.0),
                          pause.stakes.long_surcharge) *
                     (1 + 2 * kStepShare);
}

void Warmer::ProjectLongLifetime(const Answered& answered, bool within_lifetime) {
  const double written = within_lifetime ? NewlyWritten(answered) : Written(answered.use.billed);
  Project(answered.origin, answered.use.start, 0,
          written * (answered.rates.long_write - answered.rates.short_write));
}

void Warmer::Note(const Answered& answered) {
  const CacheNotes& notes = answered.use.notes;
  Pause next{.origin = answered.origin,
             .caller = notes.caller,
             .held = notes.held,
             .observed = !notes.levers.keep_warm.enforced(),
             .attended = notes.outline.attended,
             .start = answered.use.start,
             .stakes = StakesOf(answered),
             .renewed = answered.use.start};
  if (const auto known = pauses_.find(notes.thread); known != pauses_.end()) {
    // Two requests of a thread may end in the other order.
    if (known->second.start > next.start) return state_.held.Drop(notes.held);
  }
  for (const uint64_t thread : {notes.thread, answered.finding.replaced_thread}) {
    auto last = pauses_.extract(thread);
    if (!last) continue;
    if (notes.outline.opening && thread == notes.thread) {
      // A job that always opens with the same words has started again.
      Stop(last.mapped(), PingStop::kMovedOn);
      continue;
    }
    End(last.mapped(), answered);
    next.attended |= last.mapped().attended;
    next.would_be_long = last.mapped().would_be_long;
  }

  const v1::PauseKind kind = answered.calls_tools ? v1::PAUSE_KIND_TOOL
                             : next.attended      ? v1::PAUSE_KIND_PERSON
                                                  : v1::PAUSE_KIND_FIRST_ANSWER;
  next.table = &TableFor(answered.client, kind);
  const PingPlan plan = PlanPings(*next.table, next.stakes, MostPings(notes, kind, next.attended));
  const bool prefers_long = WeighLongLifetime(answered, next, plan);
  if (!next.observed) state_.callers.PreferLongLifetime(notes.caller, prefers_long);
  next.would_be_long = next.observed &&
                       (notes.outline.opening ? prefers_long : next.would_be_long) &&
                       Left(true, next.start) >= kStepShare * next.stakes.long_surcharge;
  if (next.would_be_long) ProjectLongLifetime(answered, answered.finding.gap <= kLongLifetime);

  if (!next.would_be_long && !notes.lengthened) next.pings_planned = plan.pings;
  const bool has_room = pauses_.size() < kMostPauses;
  if (next.pings_planned == 0 || !has_room) state_.held.Drop(std::exchange(next.held, 0));
  // What subagents do says nothing of the person.
  if (has_room && !(notes.from_subagent && kind != v1::PAUSE_KIND_TOOL)) {
    pauses_.emplace(notes.thread, std::move(next));
  }
}

std::optional<Ping> Warmer::TakePing(absl::Time now) {
  while (true) {
    const auto due = [](const Pauses::value_type& entry) {
      return entry.second.observed ? absl::InfiniteFuture() : entry.second.NextPing();
    };
    const auto first = std::ranges::min_element(pauses_, {}, due);
    if (first == pauses_.end() || due(*first) > now) return std::nullopt;
    Pause& pause = first->second;
    std::shared_ptr<const HeldRequest> request = state_.held.Find(pause.held);
    if (const auto obstacle = request ? Obstacle(pause, now) : PingStop::kNotHeld) {
      Stop(pause, *obstacle);
      continue;
    }
    ++pause.pings_sent;
    return Ping{first->first, pause.held, now, std::move(request), pause.origin};
  }
}

bool Warmer::Finish(const Ping& ping, const PingResult& result) {
  const std::optional<PingStop> fault = FaultOf(result);
  if (!fault) state_.breakpoints.NoteCached(ping.request->our_markers(), ping.time);
  const auto known = pauses_.find(ping.thread);
  if (known == pauses_.end() || known->second.held != ping.number) return !fault;

  Pause& pause = known->second;
  // It may have been billed all the same.
  if (fault == PingStop::kNoAnswer) {
    const int64_t cost = std::llround(pause.stakes.ping_cost);
    NoteMoney(ping.time, 0, -cost, cost);
  }
  if (result.status != 0) NoteRateLimit(pause.caller, ping.time, result.near_rate_limit);
  // What goes wrong for one of a caller's pings would go wrong for the next.
  absl::Time& no_pings_until = callers_[pause.caller].no_pings_until;
  if (fault == PingStop::kHadOutput || (fault == PingStop::kRefused && !result.near_rate_limit)) {
    no_pings_until = ping.time + kAfterBadPing;
  } else if (fault == PingStop::kCacheLost) {
    no_pings_until = ping.time + kAfterLostCache;
  }
  pause.renewed = ping.time;
  if (fault || pause.pings_sent == pause.pings_planned)
    Stop(pause, fault.value_or(PingStop::kNotWorthIt));
  return !fault;
}

void Warmer::Review(absl::Time now) {
  for (auto next = pauses_.begin(); next != pauses_.end();) {
    Pause& pause = next->second;
    const absl::Duration length = now - kLongestRequest - pause.start;
    if (length > pause.counted) {
      pause.table->Count(std::exchange(pause.counted, length), length, false);
      PlayObservedPings(pause, pause.start + length);
    }
    if (length < kLongestPause) {
      ++next;
      continue;
    }
    Stop(pause, PingStop::kTooLate);
    next = pauses_.erase(next);
  }
}

absl::Time Warmer::NextDue() const {
  absl::Time due = absl::InfiniteFuture();
  for (const auto& [thread, pause] : pauses_) {
    due = std::min(due, pause.start + pause.counted + kLongestRequest + kReviewInterval);
    if (!pause.observed) due = std::min(due, pause.NextPing());
  }
  return due;
}

}  // namespace secateur::agent
