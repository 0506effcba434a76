#pragma once

#include <optional>
#include <string>

#include "secateur/v1/autopilot.pb.h"
#include "secateur/v1/rollout.pb.h"
#include "server/fleet/call.h"

// Tools and their use keep changing, so a list that a person wrote goes stale. Autopilot asks the
// advisor on a schedule, and starts an ordinary gated rollout of what it says about one list's
// `defer` and `compact.schemas`. It never removes a tool or turns on what spends money. Any change
// by a person comes first: it cancels autopilot's rollout, or autopilot waits for it.
namespace secateur::rollout {

// The author of its rollouts and revisions.
inline constexpr const char* kAutopilot = "autopilot";

// For a list that is in force or being rolled out. Settings that are as they were change nothing.
absl::StatusOr<v1::Autopilot> TurnOn(server::Call& call, const std::string& list,
                                     const v1::AutopilotSettings& settings, bool declared);

// Returns the rollout that this cancelled, or 0. NOT_FOUND if it is not on.
absl::StatusOr<int64_t> TurnOff(server::Call& call, const std::string& list);

// Gives `declared` the entries that `in_force` has in the fields that autopilot owns.
void LeaveToAutopilot(const v1::ToolList& in_force, v1::ToolList& declared);

// What one look at the evidence comes to.
struct AutopilotRun {
  // As it was read, with the list's revision and the rollout of its own that this would replace.
  v1::Autopilot autopilot;
  int64_t revision = 0;
  int64_t replaces = 0;

  std::optional<v1::StartRolloutRequest> request;
  std::string outcome;
};

// Stores nothing, and may take seconds. Unset while something holds the run up.
absl::StatusOr<std::optional<AutopilotRun>> PlanRun(server::Call& call,
                                                    const v1::Autopilot& autopilot);

// Does nothing if the list or its autopilot has changed since the run was planned.
absl::Status CarryOut(server::Call& call, const AutopilotRun& run);

}  // namespace secateur::rollout
