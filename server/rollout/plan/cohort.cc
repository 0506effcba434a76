#include "server/rollout/plan/cohort.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "common/base/hash.h"

namespace secateur::rollout {
namespace {

using Kind = Step::Kind;

constexpr int64_t kRanks = int64_t{1} << 52;

}  // namespace

int64_t RankOf(std::string_view list, std::string_view host_id) {
  return static_cast<int64_t>(Mix(Hash(list), Hash(host_id)) % kRanks);
}

int64_t RankLimit(std::string_view list, double percent, std::span<const Member> members) {
  if (percent == 100 || members.empty()) return std::llround(percent / 100 * kRanks);
  std::vector<int64_t> ranks;
  int64_t first_connected = kRanks;
  for (const Member& member : members) {
    ranks.push_back(RankOf(list, member.id));
    if (member.connected) first_connected = std::min(first_connected, ranks.back());
  }
  std::ranges::sort(ranks);
  const double wanted = std::ceil(percent * static_cast<double>(ranks.size()) / 100);
  const int64_t last = ranks[std::max<size_t>(static_cast<size_t>(wanted), 1) - 1];
  return std::max(last, first_connected == kRanks ? 0 : first_connected) + 1;
}

bool Cohort::Enforces(std::string_view host_id, const Labels& labels) const {
  return RankOf(list, host_id) < rank_limit ||
         std::ranges::any_of(
             begun,
             [&](const Step& step) {
               return step.kind == Kind::kSelector && step.selector.Matches(labels);
             });
}

bool Cohort::EnforcesAnywhere() const {
  return std::ranges::any_of(begun, [](const Step& step) {
    return step.kind == Kind::kSelector || step.kind == Kind::kPercent;
  });
}

bool Cohort::Observes() const { return std::ranges::count(begun, Kind::kObserve, &Step::kind) > 0; }

}  // namespace secateur::rollout
