#include "server/advice/estimate.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "server/advice/audience.h"
#include "server/advice/shared_cache.h"
#include "server/advice/weighing.h"

namespace secateur::tools {
namespace {

using rules::Action;

// In micros, over the days of evidence.
struct Worth {
  double saved = 0;
  double equivalent_saved = 0;
  double given_back = 0;

  void Add(const Offer& offer, const ToolUse& use, Action before, Action after) {
    const bool was_out = before >= Action::kDefer;
    const bool is_out = after >= Action::kDefer;
    if (was_out && !is_out) {
      given_back +=
          static_cast<double>(use.avoided_micros - (use.load_micros - use.projected_load_micros));
    }
    if (was_out || !is_out) return;
    const auto cost = static_cast<double>(use.cost_micros);
    const auto equivalent = static_cast<double>(use.equivalent_micros);
    if (cost + equivalent <= 0) return;
    double share = 1;
    if (after == Action::kDefer) {
      if (use.loader_conversations <= 0 || offer.tokens <= 0) return;
      share = Ratio(use.loader_conversations, use.conversations + use.removed_conversations) *
                  (1 - Ratio(offer.catalogue_tokens, offer.tokens)) -
              static_cast<double>(use.projected_load_micros) / (cost + equivalent);
    }
    saved += share * cost;
    equivalent_saved += share * equivalent;
  }
};

// What one client's requests would lose of a shared cache, and how they are billed.
struct ClientLoss {
  SharedCacheLoss loss;
  ToolUse all;
};

}  // namespace

v1::EstimateChangeResponse Estimate(const Evidence& evidence, Lists before, Lists after,
                                    absl::Time now) {
  v1::EstimateChangeResponse response;
  if (evidence.tools.empty()) return response;
  HostJudges old_judges(std::move(before));
  HostJudges new_judges(std::move(after));
  std::vector<std::pair<size_t, size_t>> lists_of;
  lists_of.reserve(evidence.groups.size());
  for (const Labels& labels : evidence.groups) {
    lists_of.emplace_back(old_judges.GroupOf(&labels), new_judges.GroupOf(&labels));
  }

  Worth worth;
  std::map<std::string, ClientLoss> clients;
  for (const auto& [name, offers] : evidence.tools) {
    for (const auto& [client, offer] : offers) {
      const auto tool = rules::ToolId::FromFullName(name, offer.space.value_or(""));
      auto& [loss, all] = clients[client];
      for (const auto& [group, use] : offer.by_group) {
        // Reports name no path, so a list that is only for some paths counts for nothing.
        const rules::Verdict was = old_judges.For(lists_of[group].first, client, "").Of(tool);
        const rules::Verdict is = new_judges.For(lists_of[group].second, client, "").Of(tool);
        worth.Add(offer, use, was.action, is.action);
        loss.Add(group, offer.tokens, use, EditOf(was, offer.schema_tokens, use),
                 EditOf(is, offer.schema_tokens, use));
        all += use;
      }
    }
  }
  double lost = 0;
  for (const auto& [client, each] : clients) {
    const auto micros = static_cast<double>(each.loss.Micros());
    const double flat =
        Ratio(each.all.equivalent_micros, each.all.cost_micros + each.all.equivalent_micros);
    lost += micros;
    worth.saved -= micros * (1 - flat);
    worth.equivalent_saved -= micros * flat;
  }

  const Basis basis{.days = evidence.Days(absl::ToUnixSeconds(now))};
  response.set_days(static_cast<int32_t>(basis.days));
  response.set_saved_micros(basis.Monthly(worth.saved));
  response.set_equivalent_saved_micros(basis.Monthly(worth.equivalent_saved));
  response.set_given_back_micros(basis.Monthly(worth.given_back));
  response.set_shared_cache_micros(basis.Monthly(lost));
  return response;
}

}  // namespace secateur::tools
