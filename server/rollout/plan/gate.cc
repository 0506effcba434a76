#include "server/rollout/plan/gate.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include <fmt/format.h>

#include "common/base/numbers.h"
#include "common/base/text.h"
#include "server/rollout/plan/chance.h"

namespace secateur::rollout {
namespace {

// How unlikely the figures must be for a harmless change: to fail it during the bake, to fail it
// afterwards, and to wait for more traffic.
constexpr double kFailEarlyBelow = 0.0001;
constexpr double kFailBelow = 0.001;
constexpr double kDoubtBelow = 0.15;
// What the new revision is held against when too few conversations are left on the old one.
constexpr double kAssumedErrorRate = 0.02;
// Above this on the old revision, a step shows nothing about the new one.
constexpr double kOutageErrorRate = 0.5;

// A difference counts as beyond chance at this many standard errors.
constexpr double kStandardErrors = 3;

constexpr int kNamed = 5;

std::string DescribeCalls(const v1::GateFigures& figures) {
  std::vector<std::string> tools;
  for (const v1::GateCalls& each : figures.calls()) {
    tools.push_back(fmt::format("{} was called {} on {}", each.tool(),
                                each.calls() == 1 ? "once" : fmt::format("{} times", each.calls()),
                                NameSome(each.hosts(), kNamed)));
  }
  return Join(tools, "; ");
}

std::string DescribeHarm(const v1::GateFigures& figures) {
  const v1::GateGroup& changed = figures.new_revision();
  return fmt::format(
      "{} of {} conversations on the new revision had trouble ({} rejected, {} fell back) on {}, "
      "against {} of {} on the old",
      changed.harmed(), changed.conversations(), changed.rejected(), changed.fallbacks(),
      NameSome(figures.harmed_hosts(), kNamed, figures.harmed_host_count()),
      figures.old_revision().harmed(), figures.old_revision().conversations());
}

GateVerdict JudgeHarm(const v1::GateFigures& figures, const GateLimits& limits,
                      const GateQuestion& question) {
  int64_t calls = 0;
  for (const v1::GateCalls& each : figures.calls()) calls += each.calls();
  if (calls > limits.max_calls) return {v1::GATE_RESULT_FAILED, DescribeCalls(figures)};

  const v1::GateGroup& changed = figures.new_revision();
  const Sample harmed(changed.conversations(), changed.harmed());
  const Sample control(figures.old_revision().conversations(), figures.old_revision().harmed());
  double chance = ChanceOfExcess(harmed, control, limits.max_error_increase);
  double doubt = chance;
  // Without a control a rejection may be an outage, but a fallback shows that the original passed.
  if (control.size < GateLimits().min_conversations) {
    const double usual = std::max(kAssumedErrorRate, control.rate());
    chance = std::min(chance, ChanceOfExcess({changed.conversations(), changed.fallbacks()}, usual,
                                             limits.max_error_increase));
    doubt = ChanceOfExcess(harmed, usual, limits.max_error_increase);
  }
  if (chance < (question.due ? kFailBelow : kFailEarlyBelow)) {
    const std::string without =
        question.removes.empty() ? "" : "without " + NameSome(question.removes, kNamed) + ", ";
    return {v1::GATE_RESULT_FAILED, without + DescribeHarm(figures)};
  }

  const int64_t seen = question.enforced ? harmed.size : figures.observed_conversations();
  if (seen < limits.min_conversations) {
    return {v1::GATE_RESULT_INCONCLUSIVE,
            fmt::format("too little traffic: {} of the {} conversations needed", seen,
                        limits.min_conversations)};
  }
  if (doubt < kDoubtBelow) {
    return {v1::GATE_RESULT_INCONCLUSIVE,
            DescribeHarm(figures) + ", which may be chance or an outage"};
  }
  if (question.enforced && std::min(harmed.rate(), control.rate()) > kOutageErrorRate) {
    return {v1::GATE_RESULT_INCONCLUSIVE,
            "the provider is rejecting most conversations on both revisions"};
  }
  if (figures.catching_up()) {
    return {v1::GATE_RESULT_INCONCLUSIVE,
            "hosts are still sending what they saw while the server was away"};
  }
  return {};
}

// Counts each host once, which no few busy hosts can sway. With half the calls, at least half as
// many hosts make one; and fewer again in proportion if they have had fewer conversations.
double ChanceOfSoFewCallers(const v1::GateUse& now, const v1::GateUse& old) {
  if (now.hosts() <= 0 || old.hosts() <= 0) return 1;
  const double halved =
      std::min(
          static_cast<double>(now.hosts()) / static_cast<double>(old.hosts()),
          static_cast<double>(now.conversations()) / static_cast<double>(old.conversations())) /
      2;
  return ChanceOfShortfall(static_cast<double>(now.calling_hosts()),
                           static_cast<double>(old.calling_hosts()), halved / (halved + 1));
}

// Whether the model calls the deferred tools at least half as often as it did. Calls lag behind the
// conversations that make them, so nothing fails before the bake is over.
GateVerdict JudgeUse(const v1::GateFigures& figures, bool due) {
  GateVerdict untested{.deferral = v1::DEFERRAL_TEST_NOT_TESTED};
  const v1::GateUse& now = figures.new_use();
  const v1::GateUse& old = figures.old_use();
  if (now.conversations() <= 0 || old.conversations() <= 0 || old.calls() <= 0) return untested;
  // Calls that cluster on a few hosts tell as much as fewer independent ones.
  const double dispersion = std::max(figures.dispersion(), 1.0);
  const double calls = static_cast<double>(now.calls()) / dispersion;
  const double control = static_cast<double>(old.calls()) / dispersion;
  const double halved =
      static_cast<double>(now.conversations()) / static_cast<double>(old.conversations()) / 2;
  const std::string described = fmt::format(
      "the deferred tools were called {} in {} on the new revision, against {} in {} on the old",
      Counted(now.calls(), "time"), Counted(now.conversations(), "conversation"), old.calls(),
      old.conversations());
  const double chance = std::min(ChanceOfShortfall(calls, control, halved / (halved + 1)),
                                 ChanceOfSoFewCallers(now, old));
  if (due && chance < kFailBelow) {
    return {v1::GATE_RESULT_FAILED, described, v1::DEFERRAL_TEST_FAILED};
  }
  const double error_of_log_ratio = std::sqrt(1 / (control * halved) + 1 / control);
  if (std::numbers::ln2 < kStandardErrors * error_of_log_ratio) return untested;
  if (calls >= control * halved) return {.deferral = v1::DEFERRAL_TEST_PASSING};
  return {v1::GATE_RESULT_INCONCLUSIVE, described + ", which may be chance", untested.deferral};
}

// What is added comes first and earns later, so nothing fails before the bake is over.
GateVerdict JudgeBalance(const v1::GateBalance& balance, std::string_view what, bool due) {
  const double loss =
      static_cast<double>(balance.added_micros()) - static_cast<double>(balance.avoided_micros());
  if (loss <= 0) return {};
  const std::string described = fmt::format("{} cost ${:.4f} and saved ${:.4f}", what,
                                            static_cast<double>(balance.added_micros()) / 1e6,
                                            static_cast<double>(balance.avoided_micros()) / 1e6);
  if (due && loss > kStandardErrors * balance.error_micros()) {
    return {v1::GATE_RESULT_FAILED, described};
  }
  return {v1::GATE_RESULT_INCONCLUSIVE, described + " so far"};
}

}  // namespace

std::string NameSome(const google::protobuf::RepeatedPtrField<std::string>& names, int most,
                     int64_t all) {
  const std::vector<std::string> named(names.begin(), names.begin() + std::min(names.size(), most));
  const int64_t more = std::max<int64_t>(all, names.size()) - std::ssize(named);
  return more == 0 ? Join(named) : fmt::format("{} and {} more", Join(named), more);
}

GateVerdict JudgeGate(const v1::GateFigures& figures, const GateLimits& limits,
                      const GateQuestion& question) {
  std::vector<GateVerdict> verdicts = {JudgeHarm(figures, limits, question)};
  v1::DeferralTest deferral = v1::DEFERRAL_TEST_UNSPECIFIED;
  if (question.defers) {
    deferral = verdicts.emplace_back(JudgeUse(figures, question.due)).deferral;
    verdicts.push_back(JudgeBalance(figures.deferral(), "deferring", question.due));
  }
  if (question.caches) verdicts.push_back(JudgeBalance(figures.cache(), "`cache`", question.due));
  GateVerdict worst = *std::ranges::max_element(verdicts, {}, &GateVerdict::result);
  worst.deferral = deferral;
  return worst;
}

}  // namespace secateur::rollout
