#include "agent/pipeline/planner.h"

#include <algorithm>

#include "agent/conversation/clues.h"
#include "agent/pipeline/rulebook.h"
#include "common/base/hash.h"

namespace secateur::agent {
namespace {

// Of two revisions of one list, the later one stands for both.
FrozenListsPtr AsIfEnforced(const FrozenLists& enforced, const FrozenLists& observed) {
  std::map<std::string, const v1::ToolList*> latest;
  for (const FrozenLists* edition : {&enforced, &observed}) {
    for (const v1::ToolList& list : edition->lists.lists()) {
      const v1::ToolList*& known = latest[list.name()];
      if (known == nullptr || known->revision() <= list.revision()) known = &list;
    }
  }
  v1::ListSet lists;
  for (const auto& [name, list] : latest) *lists.add_lists() = *list;
  return Freeze(std::move(lists));
}

std::shared_ptr<const Cut> Project(const Request& request, const Plan& applied,
                                   const FrozenLists& enforced, const FrozenLists& observed,
                                   const RequiredTools& needs) {
  if (observed.empty()) return nullptr;
  const Plan plan = Decide(request, *AsIfEnforced(enforced, observed), needs);
  if (plan.cut == nullptr) return nullptr;
  Cut besides = *plan.cut;
  std::erase_if(besides.tools, [&](const CutTool& tool) {
    const Action done = applied.actions[tool.index];
    return done != Action::kKeep &&
           (done != Action::kCompact || tool.action == rules::Action::kCompact);
  });
  return besides.tools.empty() ? nullptr : std::make_shared<const Cut>(std::move(besides));
}

size_t WeightOf(const std::shared_ptr<const Cut>& cut) {
  size_t bytes = 0;
  if (cut == nullptr) return bytes;
  for (const CutTool& tool : cut->tools) bytes += sizeof tool + tool.compacted.size();
  return bytes;
}

}  // namespace

size_t Planned::Weight() const {
  constexpr size_t kOverhead = 512;
  return kOverhead + plan.actions.size() + WeightOf(plan.cut) + WeightOf(projected);
}

std::shared_ptr<const Offer> Planner::OfferOf(const ParsedBody& body) {
  const Request& request = body.request();
  const uint64_t hash = Mix(HashTools(request), Hash(body.dialect().name));
  return offers_.Get(hash, [&] {
    Offer offer{.manifest = {hash, OfferedTools(request)}, .tool_names = HashToolNames(request)};
    offer.bytes = offer.manifest.Weight();
    return offer;
  });
}

std::shared_ptr<const Planned> Planner::PlanFor(const ParsedBody& body, const Offer& offer,
                                                const FrozenLists& enforced,
                                                const FrozenLists& observed,
                                                const RequiredTools& needs) {
  const uint64_t key =
      Mix(Mix(offer.manifest.hash, needs.Hash()), Mix(enforced.hash, observed.hash));
  return plans_.Get(key, [&] {
    Plan plan = Decide(body.request(), enforced, needs);
    auto projected = Project(body.request(), plan, enforced, observed, needs);
    return Planned{std::move(plan), std::move(projected), RevisionsOf(enforced, observed)};
  });
}

}  // namespace secateur::agent
