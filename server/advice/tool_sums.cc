#include "server/advice/tool_sums.h"

#include <algorithm>
#include <utility>

namespace secateur::tools {

void ToolSums::Add(int64_t host, const v1::Report& day) {
  auto& [first_day, sums] = hosts_[host];
  if (sums.empty()) sums.reserve(day.tools_size());
  // Where each name is in `sums`. A host's tools mostly come in the same order each day, and then
  // this stays empty.
  absl::flat_hash_map<size_t, size_t> places;
  size_t place = 0;
  for (const v1::ToolRow& row : day.tools()) {
    if (place == sums.size() || !IsNamed(sums[place], row)) {
      for (size_t i = places.size(); i < sums.size(); ++i) places[sums[i].name] = i;
      const size_t name = Intern(row);
      place = places.try_emplace(name, sums.size()).first->second;
      if (place == sums.size()) sums.push_back({.name = name});
    }
    Sum& sum = sums[place++];
    sum.bytes = std::max(sum.bytes, row.bytes());
    sum.tokens = std::max(sum.tokens, row.tokens());
    sum.catalogue_tokens = std::max(sum.catalogue_tokens, row.catalogue_tokens());
    sum.schema_tokens = std::max(sum.schema_tokens, row.schema_tokens());
    sum.use += ToolUse::Of(row);
    first_day = std::min(first_day, row.day());
  }
}

void ToolSums::AddTo(Evidence& evidence) const {
  std::vector<std::pair<int64_t, const HostSums*>> chosen;
  std::vector<size_t> host_counts(names_.size());
  for (const auto& [host, labels] : evidence.hosts) {
    const auto found = hosts_.find(host);
    if (found == hosts_.end()) continue;
    chosen.emplace_back(host, &found->second);
    for (const Sum& sum : found->second.tools) ++host_counts[sum.name];
  }
  // Then today's rows, which come in this order, are added with few cache misses.
  std::ranges::sort(chosen);
  std::vector<Offer*> offers(names_.size());
  for (const auto& [host, sums] : chosen) {
    evidence.first_day = std::min(evidence.first_day, sums->first_day);
    for (const Sum& sum : sums->tools) {
      Offer*& offer = offers[sum.name];
      if (offer == nullptr) {
        const auto& [tool, client, space] = names_[sum.name];
        offer = &evidence.tools[tool][client];
        if (!offer->space) offer->space = space;
        offer->by_host.Reserve(host_counts[sum.name]);
      }
      offer->bytes = std::max(offer->bytes, sum.bytes);
      offer->tokens = std::max(offer->tokens, sum.tokens);
      offer->catalogue_tokens = std::max(offer->catalogue_tokens, sum.catalogue_tokens);
      offer->schema_tokens = std::max(offer->schema_tokens, sum.schema_tokens);
      offer->by_host[host] += sum.use;
    }
  }
}

bool ToolSums::IsNamed(const Sum& sum, const v1::ToolRow& row) const {
  const auto& [tool, client, space] = names_[sum.name];
  return tool == row.tool() && client == row.client() &&
         (row.has_tool_namespace() ? space == row.tool_namespace() : !space);
}

size_t ToolSums::Intern(const v1::ToolRow& row) {
  const auto [entry, added] = indexes_.try_emplace(
      Name(row.tool(), row.client(),
           row.has_tool_namespace() ? std::optional(row.tool_namespace()) : std::nullopt),
      names_.size());
  if (added) names_.push_back(entry->first);
  return entry->second;
}

}  // namespace secateur::tools
