#pragma once

#include <cstdint>
#include <vector>

#include "agent/accounting/sizes.h"
#include "agent/pipeline/record.h"
#include "secateur/v1/account_state.pb.h"

namespace secateur::agent {

// What one turn did with its conversation's tools. The vectors index ManifestSize::tools.
struct ToolUse {
  // Once for each call. A name that was not offered is the model's invention, and is left out.
  std::vector<size_t> calls;
  // The tools that the conversation had not called before.
  std::vector<size_t> first_calls;
  // Calls to tools that the agent had deferred, and that had not been loaded.
  std::vector<size_t> unloaded_calls;
  // The deferred tools that this request is the first to have loaded.
  std::vector<size_t> loads;

  // The answer before did nothing but ask for a load, so without deferral there would have been no
  // such request, and no such answer. These are that answer's tokens.
  bool is_extra_turn = false;
  int64_t asking_tokens = 0;
  // What earlier loads have left in the history.
  int64_t history_tokens = 0;
  // The list that defers the conversation's tools.
  ListRevision deferrer;
  // The conversation's first answered request.
  bool opens = false;
};

// Also brings `memory` up to date. `sizes` is null if the request has no manifest.
ToolUse FollowToolUse(const RequestRecord& record, const ToolSizes* sizes,
                      v1::ConversationMemory& memory);

}  // namespace secateur::agent
