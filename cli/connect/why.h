#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "secateur/v1/agent_state.pb.h"

namespace secateur::connect {

// A tool that requests have offered.
struct Offered {
  std::string name;
  // Without its namespace.
  std::string bare;
  bool deferred = false;
};

// From the answer to the agent's `GET /v1/manifests`.
absl::StatusOr<std::vector<Offered>> ReadOffered(const std::string& manifests);

// What one list says of a tool.
struct Mention {
  std::string list;
  int64_t revision = 0;
  // "remove", "compact" or "keep", and the name or glob there.
  std::string field;
  std::string entry;
  std::vector<std::string> clients;
  bool observed = false;
  // Whether new conversations feel it: it is enforced, not halted, and not outweighed by a `keep`.
  bool in_effect = false;
  // For the host's own list, its file and no time.
  std::string author;
  std::string time;
  // How to get the tool back; empty where there is no need.
  std::string remedy;
};

struct Explanation {
  std::string tool;
  // "removed", "compacted" or "untouched".
  std::string fate;
  std::vector<Mention> mentions;
  // Requests have offered tools, but not this one; or this one only on demand.
  bool unseen = false;
  bool deferred = false;
  // If it is unseen: the tool that it resembles, if any.
  std::string nearest;
};

Explanation Explain(const std::string& tool, const v1::AgentState& state,
                    const std::vector<Offered>& offered);

std::string AsText(const Explanation& explanation, const v1::AgentState& state);
std::string AsJson(const Explanation& explanation);

}  // namespace secateur::connect
