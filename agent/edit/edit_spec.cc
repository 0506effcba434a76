#include "agent/edit/edit_spec.h"

#include <algorithm>

#include "agent/dialect/dialect.h"
#include "common/base/hash.h"
#include "common/rules/protected_tools.h"

namespace secateur::agent {
namespace {

void Normalise(NameSet& names) {
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
}

}  // namespace

void AddName(std::string name, NameSet& names) {
  const auto at = std::ranges::lower_bound(names, name);
  if (at == names.end() || *at != name) names.insert(at, std::move(name));
}

void AddNames(std::span<const Name> added, NameSet& names) {
  if (added.empty()) return;
  for (const Name& name : added) names.push_back(name.Full());
  Normalise(names);
}

bool HasTool(const NameSet& names, const rules::ToolId& tool) {
  return std::binary_search(names.begin(), names.end(), tool.full()) ||
         std::binary_search(names.begin(), names.end(), tool.name());
}

uint64_t EditSpec::Hash() const {
  uint64_t hash = Mix(lists->hash, secateur::Hash(loader.full()));
  hash = Mix(hash, 4 * static_cast<uint64_t>(loading) + (loaded_all ? 2 : 0) + needs_a_tool);
  for (const NameSet* names : {&spared, &loaded, &referenced}) {
    hash = Mix(hash, names->size());
    for (const std::string& name : *names) hash = Mix(hash, secateur::Hash(name));
  }
  return hash;
}

void EditSpec::AddNeeds(const Request& request, const Dialect& dialect, bool bound) {
  NameSet& kept = bound && dialect.loading == Loading::kByReference ? referenced : spared;
  AddNames(request.chosen, kept);
  AddNames(request.required, kept);
  AddReferences(request);
  needs_a_tool = request.needs_a_tool || !referenced.empty();
}

void EditSpec::AddReferences(const Request& request) { AddNames(request.referenced, referenced); }

void EditSpec::AddLoads(std::span<const Load> loads) {
  if (loads.empty()) return;
  for (const Load& load : loads) {
    loaded.insert(loaded.end(), load.names.begin(), load.names.end());
    loaded_all |= load.all;
  }
  Normalise(loaded);
}

EditSpec NewSpec(FrozenListsPtr lists, rules::ToolId loader, Loading loading,
                 const Request& request) {
  EditSpec spec{.lists = std::move(lists)};
  if (!loader.full().empty()) spec.loading = loading;
  // A program's own `load_tools` stays even where it can load nothing.
  if (spec.loading != Loading::kNone || !rules::IsServedLoader(loader)) {
    spec.loader = std::move(loader);
  }
  AddNames(request.required_later, spec.spared);
  return spec;
}

EditSpec NoEdit(const Request& request) { return {.loader = FindLoader(request, Loading::kNone)}; }

}  // namespace secateur::agent
