#pragma once

#include <atomic>
#include <memory>

#include "agent/edit/edit.h"
#include "agent/pipeline/record.h"
#include "common/base/recent.h"

namespace secateur::agent {

// A manifest, with what is worked out from it alone.
struct Offer {
  Manifest manifest;
  uint64_t tool_names = 0;
  size_t bytes = 0;
  // Each is empty if there is none.
  rules::ToolId load_tools;
  rules::ToolId loader_by_reference;
  bool has_tool_search = false;

  const rules::ToolId& Loader(Loading loading) const {
    return loading == Loading::kByReference ? loader_by_reference : load_tools;
  }
  size_t Weight() const { return bytes; }
};

// A plan, with all that every request that gets it has in common.
struct Planned {
  Plan plan;
  // What the observed lists would take out besides; null if nothing.
  std::shared_ptr<const Cut> projected;
  std::shared_ptr<const std::vector<ListRevision>> revisions;
  // An edit by this plan has been verified.
  mutable std::atomic<bool> proven = false;

  // The same for plans whose prompts open with the same tools; 0 for the client's own.
  uint64_t prefix() const { return plan.cut == nullptr ? 0 : plan.cut->hash; }
  size_t Weight() const;
};

// Does the work on a manifest once for all the requests that repeat it. Thread-safe.
class Planner {
 public:
  std::shared_ptr<const Offer> OfferOf(const ParsedBody& body);
  // `loading` is how the observed lists would have tools loaded, if they defer any.
  std::shared_ptr<const Planned> PlanFor(const ParsedBody& body, const Offer& offer,
                                         const EditSpec& spec, const FrozenLists& observed,
                                         Loading loading);

 private:
  Recent<Offer> offers_{16 << 20};
  Recent<Planned> plans_{16 << 20};
};

}  // namespace secateur::agent
