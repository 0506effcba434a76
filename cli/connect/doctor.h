#pragma once

#include <string>
#include <vector>

#include "cli/connect/client.h"
#include "secateur/v1/activity.pb.h"
#include "secateur/v1/agent_state.pb.h"

namespace secateur::connect {

struct Finding {
  // kProblem keeps the host from saving what it should.
  enum Level { kOk, kNote, kProblem };
  Level level = kOk;
  // For scripts, such as "stale_name".
  std::string code;
  std::string text;
  // What to do about it; may be empty.
  std::string remedy;
};

// What the agent's own state says: its file, its server, its lists and the requests so far.
std::vector<Finding> ExamineAgent(const v1::AgentState& state);

// Whether the newest requests, from the agent's `GET /v1/events`, all failed.
std::vector<Finding> ExamineRequests(const v1::Events& events);

// Whether one of those requests went where the agent may not defer tools.
std::vector<Finding> ExamineDeferral(const v1::Events& events);

// Whether each client that is installed or set up would go through the agent. Reads their settings.
// `authorities` are the agent's, in PEM.
std::vector<Finding> ExamineClients(const v1::AgentState& state, const std::string& authorities,
                                    const Place& place);

// The command that takes the agent's halt back.
std::string UndoHalt(const v1::AgentState& state);

}  // namespace secateur::connect
