#include "server/rollout/plan/gate.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include <fmt/core.h>

#include "common/base/text.h"

namespace secateur::rollout {
namespace {

using Kind = GateVerdict::Kind;

// How unlikely the figures must be for a harmless change: to fail it during the bake, to fail it
// afterwards, and to wait for more traffic.
constexpr double kFailEarlyBelow = 0.0001;
constexpr double kFailBelow = 0.001;
constexpr double kDoubtBelow = 0.15;
// What the new revision is held against when too few conversations are left on the old one.
constexpr double kAssumedErrorRate = 0.02;
// Above this on the old revision, a step shows nothing about the new one.
constexpr double kOutageErrorRate = 0.5;

constexpr int kNamed = 5;

double LogChoose(int64_t n, int64_t k) {
  const auto log_factorial = [](int64_t x) {
    int sign = 0;
    return lgamma_r(static_cast<double>(x + 1), &sign);
  };
  return log_factorial(n) - log_factorial(k) - log_factorial(n - k);
}

// The sum of a distribution's terms from `first` on, which is past its mean.
double Tail(int64_t first, int64_t last, const auto& log_term) {
  double sum = 0;
  for (int64_t k = first; k <= last; ++k) {
    const double term = std::exp(log_term(k));
    sum += term;
    if (term <= sum * 1e-9) break;
  }
  return sum;
}

struct Sample {
  Sample(int64_t conversations, int64_t hits) : size(std::max(conversations, hits)), hits(hits) {}
  double rate() const {
    return size == 0 ? 0 : static_cast<double>(hits) / static_cast<double>(size);
  }

  // A conversation can come to harm in a later step than the one in which it was counted.
  int64_t size;
  int64_t hits;
};

// Fisher's exact test, one-sided: the chance that `a` gets this many of all the hits, or more.
double ChanceOfExcess(Sample a, Sample b, double margin) {
  if (b.size == 0 || a.rate() <= b.rate() + margin) return 1;
  const int64_t hits = a.hits + b.hits;
  return Tail(a.hits, std::min(a.size, hits), [&](int64_t k) {
    return LogChoose(a.size, k) + LogChoose(b.size, hits - k) - LogChoose(a.size + b.size, hits);
  });
}

// The same against a known rate.
double ChanceOfExcess(Sample a, double rate, double margin) {
  if (a.rate() <= rate + margin) return 1;
  return Tail(a.hits, a.size, [&](int64_t k) {
    return LogChoose(a.size, k) + static_cast<double>(k) * std::log(rate) +
           static_cast<double>(a.size - k) * std::log1p(-rate);
  });
}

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
      NameSome(figures.harmed_hosts(), kNamed), figures.old_revision().harmed(),
      figures.old_revision().conversations());
}

}  // namespace

std::string NameSome(const google::protobuf::RepeatedPtrField<std::string>& names, int most) {
  const std::vector<std::string> named(names.begin(), names.begin() + std::min(names.size(), most));
  if (names.size() <= most) return Join(named);
  return fmt::format("{} and {} more", Join(named), names.size() - most);
}

GateVerdict JudgeGate(const v1::GateFigures& figures, const GateLimits& limits,
                      const GateQuestion& question) {
  int64_t calls = 0;
  for (const v1::GateCalls& each : figures.calls()) calls += each.calls();
  if (calls > limits.max_calls) return {Kind::kFailed, DescribeCalls(figures)};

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
    return {Kind::kFailed, without + DescribeHarm(figures)};
  }

  const int64_t seen = question.enforced ? harmed.size : figures.observed_conversations();
  if (seen < limits.min_conversations) {
    return {Kind::kInconclusive,
            fmt::format("too little traffic: {} of the {} conversations needed", seen,
                        limits.min_conversations)};
  }
  if (doubt < kDoubtBelow) {
    return {Kind::kInconclusive, DescribeHarm(figures) + ", which may be chance or an outage"};
  }
  if (question.enforced && std::min(harmed.rate(), control.rate()) > kOutageErrorRate) {
    return {Kind::kInconclusive, "the provider is rejecting most conversations on both revisions"};
  }
  if (figures.catching_up()) {
    return {Kind::kInconclusive, "hosts are still sending what they saw while the server was away"};
  }
  return {};
}

}  // namespace secateur::rollout
