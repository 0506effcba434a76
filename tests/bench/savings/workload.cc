#include "tests/bench/savings/workload.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

namespace secateur::bench {
namespace {

// Published: the medians, the steps in a turn, and the waits for a person.
constexpr double kMedianNewTokens = 875;
constexpr double kMedianOutputTokens = 214;
constexpr double kStepsInATurn = 8.8;
struct Wait {
  double share_longer;
  double minutes;
};
constexpr Wait kWaits[] = {{1, 0.1}, {0.5, 1.3}, {0.2, 5}, {0.1, 21}, {0.036, 60}};

// Ours, chosen so that the median prompt and the parts of the bill come out near the published
// ones.
constexpr double kNewTokensSpread = 1.0;
constexpr double kOutputSpread = 1.2;
constexpr int64_t kLargestStep = 25'000;
constexpr int64_t kLongestHistory = 270'000;
constexpr double kLongestWaitMinutes = 12 * 60;

constexpr double kPausesThatNeverEnd = 0.07;
constexpr double kSessionsWithARareTool = 0.1;

// The standard library's distributions differ between implementations, so these are spelled out.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  uint64_t Bits() { return random_(); }
  // Between 0 and 1, and neither.
  double Share() { return (static_cast<double>(random_() >> 11) + 0.5) * 0x1p-53; }

  int64_t Tokens(double median, double spread) {
    const double radius = std::sqrt(-2 * std::log(Share()));
    const double normal = radius * std::cos(2 * std::numbers::pi * Share());
    return std::clamp<int64_t>(std::llround(median * std::exp(spread * normal)), 10, kLargestStep);
  }

  // Between the published points, and past the last, the share falls as a power of the time.
  absl::Duration WaitForPerson() {
    const double share = Share();
    const Wait* to = std::find_if(kWaits + 1, std::end(kWaits) - 1,
                                  [&](const Wait& wait) { return wait.share_longer <= share; });
    const Wait& from = to[-1];
    const double along =
        std::log(share / from.share_longer) / std::log(to->share_longer / from.share_longer);
    return absl::Minutes(
        std::min(from.minutes * std::pow(to->minutes / from.minutes, along), kLongestWaitMinutes));
  }

  Step NextStep() {
    Step step;
    step.new_tokens = Tokens(kMedianNewTokens, kNewTokensSpread);
    step.output_tokens = Tokens(kMedianOutputTokens, kOutputSpread);
    step.gap = absl::Seconds(3 + 17 * Share());
    return step;
  }

 private:
  std::mt19937_64 random_;
};

void MaybeAddRareTool(Dice& dice, std::vector<Step>& steps) {
  if (dice.Share() >= kSessionsWithARareTool) return;
  // Never the first step, so that a request has shown which tools the model sees.
  for (size_t i = 1 + dice.Bits() % steps.size(); i < steps.size(); ++i) {
    if (steps[i].ends_turn) continue;
    steps[i].rare_tool = dice.Bits();
    return;
  }
}

}  // namespace

Month Sessions(uint64_t seed, int count, bool come_back) {
  Dice dice(seed);
  Month month(count);
  for (int index = 0; index < count; ++index) {
    Session& session = month[index];
    session.due = absl::Hours(24 * (index / 3) + 3 * (index % 3));
    int64_t history = 0;
    for (bool goes_on = true; goes_on;) {
      Step& step = session.steps.emplace_back(dice.NextStep());
      step.compacts = history > kLongestHistory;
      history = (step.compacts ? 0 : history) + step.new_tokens + step.output_tokens;
      step.ends_turn = dice.Share() < 1 / kStepsInATurn;
      if (!step.ends_turn) continue;
      step.gap = dice.WaitForPerson();
      goes_on = dice.Share() >= kPausesThatNeverEnd && (come_back || step.gap < absl::Minutes(4));
    }
    MaybeAddRareTool(dice, session.steps);
  }
  return month;
}

Month Jobs(uint64_t seed, int count, int steps) {
  Dice dice(seed);
  Month month(count);
  for (int index = 0; index < count; ++index) {
    Session& job = month[index];
    job.due = absl::Minutes(30 * index);
    for (int step = 0; step < steps; ++step) job.steps.push_back(dice.NextStep());
    job.steps.back().ends_turn = true;
    MaybeAddRareTool(dice, job.steps);
  }
  return month;
}

}  // namespace secateur::bench
