#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "demo/standin/prompt.h"

// A signature holds the fingerprint of the prompt that its block was made after, and the block
// before it. Checking one needs no memory of earlier requests.
namespace secateur::standin {

struct ThinkingCheck {
  // The refusal, if the request gets one.
  absl::Status status;
  std::vector<std::string> stale_paths;
  // The stale blocks were taken out of the prompt; otherwise they are read and billed.
  bool dropped = false;
  // The id of the newest block that the model reads, or 0.
  uint64_t newest = 0;
};

ThinkingCheck CheckThinking(Prompt& prompt, bool tolerant);

// For a new block that answers `prompt`.
std::string SignThinking(const Prompt& prompt, const ThinkingCheck& check, uint64_t id);

}  // namespace secateur::standin
