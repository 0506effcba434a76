#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "common/rules/judge.h"
#include "secateur/v1/agent_state.pb.h"

namespace secateur::connect {

// A tool that requests have offered.
struct Offered {
  rules::ToolId id;
  // The client defers it by itself.
  bool deferred = false;
};

// From the answer to the agent's `GET /v1/manifests`.
absl::StatusOr<std::vector<Offered>> ReadOffered(const std::string& manifests);

// What one list says of a tool.
struct Mention {
  std::string list;
  int64_t revision = 0;
  // "remove", "defer", "compact" or "keep", and the name or glob there.
  std::string field;
  std::string entry;
  std::vector<std::string> clients;
  bool observed = false;
  // Whether new conversations feel it: it is enforced, not halted, and not outranked.
  bool in_effect = false;
  // For the host's own list, its file and no time.
  std::string author;
  std::string time;
  // How to get the tool back; empty where there is no need.
  std::string remedy;
};

struct Explanation {
  std::string tool;
  // The most that is done to it, for any client and path that was asked about.
  rules::Action action = rules::Action::kKeep;
  // Why a list does not get its way, if that is the tool's own doing.
  rules::Reason reason = rules::Reason::kUnlisted;
  std::vector<Mention> mentions;
  // Requests have offered tools, but not this one; or this one only on demand.
  bool unseen = false;
  bool deferred = false;
  // If it is unseen: the tool that it resembles, if any.
  std::string nearest;
};

// What new conversations on this host get. Where `scope` leaves the client or the path out, each is
// judged in turn. Pure.
Explanation Explain(const std::string& tool, const v1::AgentState& state,
                    const std::vector<Offered>& offered, const rules::Scope& scope = {});

std::string AsText(const Explanation& explanation, const v1::AgentState& state);
std::string AsJson(const Explanation& explanation);

}  // namespace secateur::connect
