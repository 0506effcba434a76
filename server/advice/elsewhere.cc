#include "server/advice/elsewhere.h"

#include <algorithm>
#include <utility>

namespace secateur::tools {

std::optional<Elsewhere> FindElsewhere(const UseByGroup& by_group,
                                       const std::vector<Labels>& groups,
                                       int64_t min_conversations) {
  ToolUse all;
  std::optional<Labels> shared;
  for (const auto& [group, use] : by_group) {
    all += use;
    if (use.calls == 0) continue;
    const Labels& labels = groups[group];
    if (!shared) shared = labels;
    std::erase_if(*shared, [&](const auto& label) {
      return label.first == kNameLabel || std::ranges::count(labels, label) == 0;
    });
  }
  std::optional<Elsewhere> best;
  std::pair<bool, int64_t> best_score(false, 0);
  for (const auto& label : shared.value_or(Labels())) {
    Elsewhere found{label.first, label.second};
    int64_t conversations = 0;
    for (const auto& [group, use] : by_group) {
      if (std::ranges::count(groups[group], label) > 0) continue;
      found.others[group] = use;
      found.cost_micros += use.cost_micros;
      found.equivalent_micros += use.equivalent_micros;
      conversations += use.conversations;
    }
    // Callers can share any label by chance, so unless it is `team` several calls must have been
    // due elsewhere at the overall rate.
    const bool is_team = label.first == "team";
    const bool telling =
        conversations >= min_conversations &&
        (is_team || static_cast<double>(all.calls) * static_cast<double>(conversations) >=
                        3 * static_cast<double>(all.conversations));
    if (const std::pair score(is_team, conversations); telling && score > best_score) {
      best_score = score;
      best = std::move(found);
    }
  }
  return best;
}

}  // namespace secateur::tools
