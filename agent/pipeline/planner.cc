#include "agent/pipeline/planner.h"

#include <algorithm>

#include "agent/conversation/clues.h"
#include "agent/pipeline/rulebook.h"
#include "common/base/hash.h"
#include "common/rules/protected_tools.h"

namespace secateur::agent {
namespace {

bool TakesMore(const CutTool& projected, const Cut* applied) {
  if (applied == nullptr) return true;
  const auto done = std::ranges::lower_bound(applied->tools, projected.index, {}, &CutTool::index);
  if (done == applied->tools.end() || done->index != projected.index) return true;
  return projected.action > done->action ||
         (projected.action == done->action && projected.compacted.size() < done->compacted.size());
}

std::shared_ptr<const Cut> Project(const ParsedBody& body, const Offer& offer, const Plan& applied,
                                   EditSpec spec, const FrozenLists& observed, Loading loading) {
  if (observed.empty()) return nullptr;
  v1::ListSet lists = spec.lists->lists;
  lists.MergeFrom(observed.lists);
  spec.lists = Freeze(std::move(lists));
  if (spec.loading == Loading::kNone && loading != Loading::kNone) {
    spec.loading = loading;
    spec.loader = offer.Loader(loading);
  }
  const Plan plan = Decide(body.request(), body.dialect(), spec);
  if (plan.cut == nullptr) return nullptr;
  Cut besides = *plan.cut;
  std::erase_if(besides.tools,
                [&](const CutTool& tool) { return !TakesMore(tool, applied.cut.get()); });
  // Only the longer catalogue's size matters, so any part of it of that size will do.
  if (applied.cut != nullptr) besides.added.erase(0, applied.cut->added.size());
  return besides.tools.empty() ? nullptr : std::make_shared<const Cut>(std::move(besides));
}

size_t WeightOf(const std::shared_ptr<const Cut>& cut) {
  size_t bytes = 0;
  if (cut == nullptr) return bytes;
  bytes += cut->added.size();
  for (const CutTool& tool : cut->tools) bytes += sizeof tool + tool.compacted.size();
  return bytes;
}

}  // namespace

size_t Planned::Weight() const {
  constexpr size_t kOverhead = 512;
  constexpr size_t kMapEntry = 128;
  size_t bytes = kOverhead + plan.placements.size() + plan.loader.size() + plan.array.size() +
                 kMapEntry * (plan.deferred.size() + plan.rewritten.size());
  for (const auto& [tool, entry] : plan.rewritten) bytes += entry.size();
  return bytes + WeightOf(plan.cut) + WeightOf(projected);
}

std::shared_ptr<const Offer> Planner::OfferOf(const ParsedBody& body) {
  const Request& request = body.request();
  const uint64_t hash = Mix(HashTools(request), Hash(body.dialect().name));
  return offers_.Get(hash, [&] {
    Offer offer{.manifest = {hash, OfferedTools(request)}, .tool_names = HashToolNames(request)};
    offer.bytes = offer.manifest.Weight();
    offer.load_tools = FindLoader(request, Loading::kNone);
    offer.loader_by_reference = FindLoader(request, Loading::kByReference);
    offer.has_tool_search = rules::IsToolSearch(offer.loader_by_reference);
    return offer;
  });
}

std::shared_ptr<const Planned> Planner::PlanFor(const ParsedBody& body, const Offer& offer,
                                                const EditSpec& spec, const FrozenLists& observed,
                                                Loading loading) {
  const uint64_t key = Mix(Mix(offer.manifest.hash, spec.Hash()),
                           Mix(observed.hash, static_cast<uint64_t>(loading)));
  return plans_.Get(key, [&] {
    Plan plan = Decide(body.request(), body.dialect(), spec);
    auto projected = Project(body, offer, plan, spec, observed, loading);
    return Planned{std::move(plan), std::move(projected), RevisionsOf(*spec.lists, observed)};
  });
}

}  // namespace secateur::agent
