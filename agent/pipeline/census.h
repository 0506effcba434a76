#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "agent/exchange/head.h"
#include "agent/pipeline/planner.h"

namespace secateur::agent {

// What clients have offered since the agent started, to tell a stale list from a working one.
// Thread-safe.
class Census {
 public:
  struct Seen {
    std::string_view client;
    std::string_view dialect;
    std::shared_ptr<const Offer> offer;
  };

  // An entry of a list's `remove` that matches no tool of any request.
  struct StaleName {
    std::string list;
    std::string name;
    // Empty if no offered tool is close.
    std::string nearest;
  };

  // `client` and `dialect` are constants. `offer` may be null.
  void Count(std::string_view client, std::string_view dialect,
             const std::shared_ptr<const Offer>& offer);

  // For each model call. A coding client behaves otherwise under a base URL, which it needs only
  // for a gateway.
  void NoteWayIn(const RequestHead& head);
  // The clients whose latest request to their vendor's own host came by one.
  std::set<std::string_view> OnNeedlessBaseUrl() const;

  // Grows when a tool is offered for the first time.
  size_t NameCount() const;
  std::map<std::string_view, int64_t> RequestsByClient() const;
  // The last few distinct ones, newest first.
  std::vector<Seen> Manifests() const;
  // Empty until some request has offered tools.
  std::vector<StaleName> Stale(const v1::ListSet& lists) const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string_view, int64_t> requests_;
  std::set<std::string_view> on_base_url_;
  std::deque<Seen> recent_;
  std::set<rules::ToolId> names_;
  // The manifests whose names have been added.
  std::set<uint64_t> counted_;
};

}  // namespace secateur::agent
