#include "server/advice/shared_cache.h"

#include <algorithm>
#include <cmath>
#include <string>

namespace secateur::tools {
namespace {

// Both sides are estimates.
constexpr double kMargin = 1.25;

}  // namespace

void ShareWritesWithinOrganisation(Evidence& evidence) {
  struct Client {
    bool shared_globally = false;
    // Those that have its most common tool.
    int64_t hosts = 1;
  };
  std::map<std::string_view, Client> clients;
  for (const auto& [name, offers] : evidence.tools) {
    for (const auto& [client, offer] : offers) {
      int64_t hosts = 0;
      for (const auto& [group, use] : offer.by_group) hosts += use.hosts.size();
      Client& known = clients[client];
      known = {known.shared_globally || offer.shared_globally, std::max(known.hosts, hosts)};
    }
  }
  for (auto& [name, offers] : evidence.tools) {
    for (auto& [client, offer] : offers) {
      const Client& known = clients[client];
      if (known.shared_globally) continue;
      for (auto& [group, use] : offer.by_group) {
        use.shared_tool_micros /= known.hosts;
        use.shared_prompt_micros /= known.hosts;
      }
    }
  }
}

Edit EditOf(const rules::Verdict& verdict, int64_t schema_tokens, const ToolUse& use) {
  if (verdict.action == rules::Action::kRemove ||
      (verdict.action == rules::Action::kDefer && use.loader_conversations > 0)) {
    return Edit::kLeftOut;
  }
  return verdict.rewrites.schemas && schema_tokens > 0 ? Edit::kRewritten : Edit::kNone;
}

void SharedCacheLoss::Add(size_t group, int64_t tokens, const ToolUse& use, Edit before,
                          Edit after) {
  if (use.shared_tool_micros + use.shared_prompt_micros == 0) return;
  Group& sums = groups_[group];
  const auto own = static_cast<double>(use.shared_tool_micros);
  sums.micros +=
      static_cast<double>(use.shared_prompt_micros) + (after == Edit::kLeftOut ? 0 : own);
  const double weight = own / static_cast<double>(std::max<int64_t>(tokens, 1));
  sums.greatest_weight = std::max(sums.greatest_weight, weight);
  if (before != Edit::kNone) {
    sums.edited_before = std::max(sums.edited_before, weight);
  } else if (after != Edit::kNone) {
    sums.edited_after += weight;
  }
}

int64_t SharedCacheLoss::Micros() const {
  double micros = 0;
  for (const auto& [group, sums] : groups_) {
    // A request that the lists already edit has nothing more to lose.
    const double weight = std::min(sums.edited_after, sums.greatest_weight - sums.edited_before);
    if (weight > 0) micros += sums.micros * weight / sums.greatest_weight;
  }
  return std::llround(micros);
}

bool Outweighs(int64_t saving_micros, int64_t loss_micros) {
  return loss_micros <= 0 ||
         static_cast<double>(saving_micros) >= kMargin * static_cast<double>(loss_micros);
}

}  // namespace secateur::tools
