#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "secateur/v1/rollout.pb.h"

namespace secateur::tools {

// What advice is asked for, and all that is known of the fleet's lists.
struct Question {
  absl::Time now;
  // The list to advise on, which may be new. If empty, each client gets a list of its own.
  std::string list;
  // The selector that the evidence is from.
  std::string hosts;
  int64_t min_conversations = 20;
  // Autopilot removes nothing, and turns on nothing that spends money.
  bool for_autopilot = false;

  std::vector<v1::ToolList> in_force;
  // The lists as they will be when every unfinished rollout is done.
  std::vector<v1::ToolList> planned;
  // Those that a gate stopped, and that nobody has tried again.
  std::vector<v1::Rollout> rolled_back;
};

}  // namespace secateur::tools
