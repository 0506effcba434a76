#include "agent/cache/breakpoints.h"

#include <algorithm>

#include "agent/cache/lifetimes.h"

namespace secateur::agent {
namespace {

// Against a token of plain input. Some models read for less, which only makes the bet safer.
constexpr double kWriteSurcharge = 0.25;
constexpr double kReadSaving = 0.9;
// What a caller may lose on unread writes, as a share of its prompt tokens.
constexpr double kAllowedLoss = 0.002;
// After a loss, writes start again once they would have gained this many times the next one's risk.
constexpr double kProofOfGain = 20;
// Scores stay within so many of the caller's largest prompts, so that they follow its habits.
constexpr double kMostCredit = 10;
constexpr double kMostDebt = 1;

// Of a long prompt only the two ends are remembered: what conversations share, and the last turns.
constexpr int kFirstPrefixes = 32;
constexpr int kLastPrefixes = 64;
constexpr absl::Duration kLongestWaitForAnswer = absl::Minutes(1);

double Gain(double read_tokens, double written_tokens) {
  return kReadSaving * read_tokens - kWriteSurcharge * written_tokens;
}

// The share of the prompt that the prefix of this index is.
double ShareOf(std::span<const Prefix> prefixes, int index) {
  return index < 0 ? 0
                   : static_cast<double>(prefixes[index].bytes) /
                         static_cast<double>(prefixes.back().bytes);
}

}  // namespace

bool Breakpoints::Caller::MayWrite(double read_tokens, double written_tokens) const {
  const double credit = gain + kAllowedLoss * prompt_tokens;
  if (!reads_work) return ideal_gain >= 0 && credit >= 0;
  return ideal_gain >= 0 && (credit + Gain(read_tokens, 0) >= 0 ||
                             ideal_gain >= kProofOfGain * kWriteSurcharge * written_tokens);
}

Breakpoints::Matches Breakpoints::Match(const Request& request) {
  Matches matches;
  const int count = static_cast<int>(request.prefixes.size());
  for (int i = 0; i < count; ++i) {
    if (i >= kFirstPrefixes && i < count - kLastPrefixes) continue;
    Seen& seen = seen_[request.prefixes[i].hash];
    const bool cached = seen.cached_until >= request.time;
    if (cached) matches.cached = i;
    if (seen.ideally_until >= request.time) matches.ideally_cached = i;
    if (cached || seen.time + kShortLifetime >= request.time) {
      matches.repeated = i;
      matches.grows = seen.whole && i + 1 < count;
      matches.being_written = !cached && seen.writing_until >= request.time;
    }
    seen.time = request.time;
    seen.whole = i + 1 == count;
  }
  return matches;
}

void Breakpoints::ChooseMarkers(const Request& request, const Matches& matches,
                                BreakpointPlan& plan) {
  const std::span<const Prefix> prefixes = request.prefixes;
  Caller& caller = callers_[request.caller];
  if (caller.minimum_tokens == 0) {
    if (!catalog_) catalog_.emplace();
    const std::optional<pricing::Listing>& listing = catalog_->Resolve(request.model).listing;
    const int64_t listed = listing ? listing->row->min_cache_tokens() : 0;
    caller.minimum_tokens = listed > 0 ? listed : kUsualMinimumTokens;
  }
  plan.tokens = static_cast<double>(plan.bytes) * caller.tokens_per_byte;
  caller.largest_prompt = std::max(caller.largest_prompt, plan.tokens);
  const auto tokens = [&](int index) { return ShareOf(prefixes, index) * plan.tokens; };
  const auto cacheable = [&](int index) {
    return tokens(index) >= static_cast<double>(caller.minimum_tokens);
  };
  if (!cacheable(matches.repeated)) return;

  const int end = matches.grows ? static_cast<int>(prefixes.size()) - 1 : matches.repeated;
  const int shared = static_cast<int>(std::ranges::count(prefixes, true, &Prefix::shared)) - 1;
  // A marker looks back only so far for what to read, so each place that matters has its own.
  std::vector<size_t> places;
  for (const int index : {std::min(shared, end), matches.cached, matches.repeated, end}) {
    if (cacheable(index) && std::ranges::count(places, index) == 0) places.push_back(index);
  }

  caller.ideal_gain += Gain(tokens(matches.ideally_cached), 0);
  const bool writes = !matches.being_written &&
                      caller.MayWrite(tokens(matches.cached), tokens(end) - tokens(matches.cached));
  caller.ideal_gain =
      std::clamp(caller.ideal_gain + Gain(0, tokens(end) - tokens(matches.ideally_cached)),
                 -kMostDebt * caller.largest_prompt, kMostCredit * caller.largest_prompt);
  for (const size_t index : places) {
    Seen& seen = seen_[prefixes[index].hash];
    seen.ideally_until = request.time + kShortLifetime;
    if (writes) seen.writing_until = request.time + kLongestWaitForAnswer;
  }

  if (writes) {
    plan.marked = std::move(places);
    plan.shares.written = ShareOf(prefixes, end) - ShareOf(prefixes, matches.cached);
  } else if (caller.reads_work && matches.cached >= 0) {
    plan.marked = {static_cast<size_t>(matches.cached)};
  } else {
    return;
  }
  plan.shares.read = ShareOf(prefixes, matches.cached);
  for (const size_t index : plan.marked) plan.hashes.push_back(prefixes[index].hash);
  // Booked now and corrected later, so that requests sent together cannot all bet on one credit.
  caller.gain += Gain(plan.shares.read * plan.tokens, plan.shares.written * plan.tokens);
}

BreakpointPlan Breakpoints::Plan(const Request& request) {
  BreakpointPlan plan{.caller = request.caller, .time = request.time};
  if (request.prefixes.empty()) return plan;
  plan.bytes = request.prefixes.back().bytes;
  const std::lock_guard lock(mutex_);
  const Matches matches = Match(request);
  plan.shares.repeated = ShareOf(request.prefixes, matches.repeated);
  if (request.wants_markers) ChooseMarkers(request, matches, plan);
  return plan;
}

void Breakpoints::NoteCached(std::span<const uint64_t> hashes, absl::Time time) {
  const std::lock_guard lock(mutex_);
  for (const uint64_t hash : hashes) {
    Seen& seen = seen_[hash];
    seen.cached_until = std::max(seen.cached_until, time + kShortLifetime);
    seen.ideally_until = std::max(seen.ideally_until, seen.cached_until);
  }
}

void Breakpoints::Settle(const BreakpointPlan& plan, const std::optional<pricing::Tokens>& billed,
                         bool sent) {
  if (plan.bytes == 0) return;
  const std::lock_guard lock(mutex_);
  Caller& caller = callers_[plan.caller];
  // With no usage the write may have been billed all the same, but no read can be counted on.
  caller.gain -=
      Gain(plan.shares.read * plan.tokens, billed ? plan.shares.written * plan.tokens : 0);
  if (!billed || billed->Prompt() == 0) return;

  const auto prompt = static_cast<double>(billed->Prompt());
  caller.tokens_per_byte = prompt / static_cast<double>(plan.bytes);
  caller.prompt_tokens += prompt;
  const auto written = static_cast<double>(billed->short_write + billed->long_write);
  const double gain = sent ? Gain(static_cast<double>(billed->cache_read), written)
                           : Gain(plan.shares.read * prompt, plan.shares.written * prompt);
  caller.gain = std::min(caller.gain + gain, kMostCredit * caller.largest_prompt);
  if (sent && billed->cache_read > 0) {
    caller.reads_work = true;
  } else if (sent && plan.shares.read > 0 && written > 0) {
    caller.reads_work = false;
  }
}

}  // namespace secateur::agent
