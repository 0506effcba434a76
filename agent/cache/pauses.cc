#include "agent/cache/pauses.h"

#include <algorithm>
#include <cmath>

namespace secateur::agent {
namespace {

// In minutes. The first span ends where a cache does.
constexpr std::array<double, PauseTable::kSpans + 1> kEdges = {0,  5,  10, 15,  20,  30, 40,
                                                               50, 60, 90, 120, 180, 240};

// Of the waits for a person in 4,300 sessions of Claude Code and Codex (uw-syfi/TraceLab, CC
// BY 4.0), the share that passed so many minutes. The last point carries the curve on.
struct Point {
  double minutes;
  double share;
};
constexpr Point kPublished[] = {{5, 0.20}, {21, 0.10}, {60, 0.036}, {240, 0.0093}};
// Those figures leave out the pause that ends a session. This is our estimate of its share.
constexpr double kNeverEnding = 0.07;
// Nothing is published of waits for a tool. Few are long, and those are mostly for an approval.
constexpr double kLongToolWaits = 0.01;

// The published figures count as this many pauses in each span, and in the scale as this many ends.
constexpr double kPriorPauses = 40;
constexpr double kPriorEnds = 4;
// Past this many long pauses, all counts are halved, so that old habits fade.
constexpr double kRememberedPauses = 600;

// Between two points the share falls as a power of the time.
double PublishedSurvival(double minutes) {
  const Point* to = std::ranges::lower_bound(kPublished, minutes, {}, &Point::minutes);
  if (to == std::begin(kPublished)) ++to;
  const Point& from = to[-1];
  const double power = std::log(to->share / from.share) / std::log(to->minutes / from.minutes);
  return kNeverEnding + (1 - kNeverEnding) * from.share * std::pow(minutes / from.minutes, power);
}

}  // namespace

PauseTable::PauseTable(v1::PauseKind kind, const v1::PauseCounts& saved) {
  published_[0] = 1 - (kind == v1::PAUSE_KIND_TOOL ? kLongToolWaits : PublishedSurvival(kEdges[1]));
  for (size_t span = 1; span < kSpans; ++span) {
    published_[span] = 1 - PublishedSurvival(kEdges[span + 1]) / PublishedSurvival(kEdges[span]);
  }
  if (saved.entered_size() == kSpans && saved.ended_size() == kSpans) {
    std::ranges::copy(saved.entered(), entered_.begin());
    std::ranges::copy(saved.ended(), ended_.begin());
  }
  Estimate();
}

void PauseTable::Save(v1::PauseCounts& counts) const {
  counts.mutable_entered()->Assign(entered_.begin(), entered_.end());
  counts.mutable_ended()->Assign(ended_.begin(), ended_.end());
}

void PauseTable::Count(absl::Duration counted, absl::Duration length, bool ended) {
  const double from = absl::ToDoubleMinutes(counted);
  const double to = absl::ToDoubleMinutes(length);
  bool changed = false;
  for (size_t span = 0; span < kSpans; ++span) {
    const bool ends_here = ended && to >= kEdges[span] && to < kEdges[span + 1];
    const bool passed = from < kEdges[span + 1] && to >= kEdges[span + 1];
    // A request may have been under way for long, and its pause been counted past its real end.
    if (passed || (ends_here && from < kEdges[span + 1])) entered_[span] += 1;
    if (ends_here) ended_[span] += 1;
    changed |= passed || ends_here;
  }
  if (entered_[1] > kRememberedPauses) {
    for (auto* counts : {&entered_, &ended_}) {
      for (double& count : *counts) count /= 2;
    }
  }
  if (changed) Estimate();
}

void PauseTable::Estimate() {
  double ends = kPriorEnds;
  double expected_ends = kPriorEnds;
  for (size_t span = 1; span < kSpans; ++span) {
    ends += ended_[span];
    expected_ends += entered_[span] * published_[span];
  }
  survival_[0] = 1;
  for (size_t span = 0; span < kSpans; ++span) {
    const double prior = std::min(published_[span] * (span == 0 ? 1 : ends / expected_ends), 1.0);
    const double chance = (ended_[span] + kPriorPauses * prior) / (entered_[span] + kPriorPauses);
    survival_[span + 1] = survival_[span] * (1 - std::min(chance, 1.0));
  }
}

double PauseTable::Survival(absl::Duration length) const {
  const double minutes = std::max(absl::ToDoubleMinutes(length), 0.0);
  if (minutes >= kEdges.back()) return survival_.back();
  const size_t span = std::ranges::upper_bound(kEdges, minutes) - kEdges.begin() - 1;
  if (survival_[span] == 0) return 0;
  const double within = (minutes - kEdges[span]) / (kEdges[span + 1] - kEdges[span]);
  return survival_[span] * std::pow(survival_[span + 1] / survival_[span], within);
}

}  // namespace secateur::agent
