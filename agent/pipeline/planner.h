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

  // The same for plans that leave the same tools in the prompt; 0 for no edit.
  uint64_t effect() const { return plan.cut == nullptr ? 0 : plan.cut->hash; }
  size_t Weight() const;
};

// Does the work on a manifest once for all the requests that repeat it. Thread-safe.
class Planner {
 public:
  std::shared_ptr<const Offer> OfferOf(const ParsedBody& body);
  std::shared_ptr<const Planned> PlanFor(const ParsedBody& body, const Offer& offer,
                                         const FrozenLists& enforced, const FrozenLists& observed,
                                         const RequiredTools& needs);

 private:
  Recent<Offer> offers_{16 << 20};
  Recent<Planned> plans_{4 << 20};
};

}  // namespace secateur::agent
