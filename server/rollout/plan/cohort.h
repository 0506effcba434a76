#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "common/rules/selector.h"
#include "server/rollout/plan/schedule.h"

// Which hosts a step covers.
namespace secateur::rollout {

// A host that the list's selector matches.
struct Member {
  std::string id;
  std::string name;
  Labels labels;
  bool connected = false;
};

// A host's place in the order in which a list's changes reach hosts. Never negative.
int64_t RankOf(std::string_view list, std::string_view host_id);

// The rank below which `percent` of the members stand, rounded up, and at least one that is
// connected if any is. A host that joins later falls on one side of it like any other.
int64_t RankLimit(std::string_view list, double percent, std::span<const Member> members);

// The hosts that have the new revision once some steps have begun.
struct Cohort {
  std::string_view list;
  std::span<const Step> begun;
  int64_t rank_limit = 0;

  bool Enforces(std::string_view host_id, const Labels& labels) const;
  // Whether any host can have it.
  bool EnforcesAnywhere() const;
  // Whether the other hosts observe it.
  bool Observes() const;
};

}  // namespace secateur::rollout
