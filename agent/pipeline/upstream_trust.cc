#include "agent/pipeline/upstream_trust.h"

#include <algorithm>
#include <string_view>

namespace secateur::agent {
namespace {

void DropCacheSwitch(std::string_view word, v1::ToolList& list) {
  auto& words = *list.mutable_cache();
  words.erase(std::remove(words.begin(), words.end(), word), words.end());
}

}  // namespace

void UpstreamTrust::Add(const v1::Verification& run) {
  for (const v1::Trial& trial : run.trials()) {
    if (trial.result() == v1::TRIAL_RESULT_FAILED) failed_.insert(trial.assumption());
    if (trial.result() != v1::TRIAL_RESULT_HELD) continue;
    held_.insert(trial.assumption());
    deferred_by_reference_ |=
        run.defers_by_reference() && trial.assumption() == v1::ASSUMPTION_LOAD_ACCEPTED;
  }
}

std::optional<bool> UpstreamTrust::Defers() const {
  if (Failed(v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED) || Failed(v1::ASSUMPTION_LOAD_ACCEPTED)) {
    return false;
  }
  const bool passed = deferred_by_reference_ && Held(v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED) &&
                      Held(v1::ASSUMPTION_MODEL_LOADS);
  return passed ? std::optional(true) : std::nullopt;
}

void UpstreamTrust::Restrict(v1::ToolList& list) const {
  if (Failed(v1::ASSUMPTION_PRUNED_REQUEST_ACCEPTED) || Failed(v1::ASSUMPTION_SAVING_AS_COUNTED) ||
      Failed(v1::ASSUMPTION_THINKING_BOUND_AS_EXPECTED)) {
    list.clear_remove();
    list.clear_defer();
    list.clear_compact();
  }
  if (Failed(v1::ASSUMPTION_UNUSED_DEFINITIONS_BILLED) && list.has_compact()) {
    list.mutable_compact()->clear_schemas();
  }
  if (Failed(v1::ASSUMPTION_MODEL_LOADS) || Defers() == false) list.clear_defer();
  // Both cache levers steer by the usage that answers report.
  const bool no_cache =
      Failed(v1::ASSUMPTION_BREAKPOINT_READ_BACK) || Failed(v1::ASSUMPTION_USAGE_AS_METERED);
  if (no_cache) DropCacheSwitch("breakpoints", list);
  if (no_cache || Failed(v1::ASSUMPTION_PING_READ_BACK)) DropCacheSwitch("keep-warm", list);
}

}  // namespace secateur::agent
