#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <absl/time/time.h>

// What people and models do, apart from any request: the same for every way that it is played.
namespace secateur::bench {

// One request and its answer.
struct Step {
  // Of the tool result or the person's message before it, and of the answer.
  int64_t new_tokens = 0;
  int64_t output_tokens = 0;
  // The history is replaced by a summary first.
  bool compacts = false;
  // The answer is for the person. Otherwise it calls a tool.
  bool ends_turn = false;
  // That tool is a rare one. This picks which.
  std::optional<uint64_t> rare_tool;
  // To the start of the next step.
  absl::Duration gap;
};

struct Session {
  // From the start of the month. It starts later if the one before has not ended by then.
  absl::Duration due;
  std::vector<Step> steps;
};

using Month = std::vector<Session>;

// A developer's sessions, three a day, in the shape that uw-syfi/TraceLab publishes. Unless they
// `come_back`, a pause that outlasts a cache ends its session.
Month Sessions(uint64_t seed, int count, bool come_back = true);

// Jobs with no person, half an hour apart, so that each finds the cache cold.
Month Jobs(uint64_t seed, int count, int steps);

}  // namespace secateur::bench
