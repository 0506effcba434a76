#pragma once

#include <span>
#include <vector>

#include "agent/edit/edit_spec.h"
#include "common/rules/judge.h"

// When a conversation's pin is lost, or lies with another agent, its bound thinking passes only
// with the very tools that it was made with. The provider does not say which those were. But an
// edit is a pure function of lists and request, so the agent can try the lists that the
// conversation may have begun under until one passes.
namespace secateur::agent {

// The policy's enforced lists now and earlier, newest first, leaving out each state that does the
// same to the request's tools as a newer one.
std::vector<FrozenListsPtr> DistinctStates(const v1::Policy& policy, const rules::Scope& scope,
                                           const Request& request);

// What to try, the likeliest first. Several may come to the same bytes. `loader` is the one that
// the conversation had, if it had any, and `likely_deferred` says whether it would defer today.
std::vector<EditSpec> EarlierEdits(std::span<const FrozenListsPtr> states, const Request& request,
                                   const rules::ToolId& loader, bool likely_deferred);

}  // namespace secateur::agent
