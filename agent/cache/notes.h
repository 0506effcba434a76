#pragma once

#include <cstdint>
#include <string>

// What the request path tells the accounts about a request and the provider's prompt cache. It is
// all hashes, sizes and flags.
namespace secateur::agent {

// One of a list's `cache` switches, as it stands for a request.
struct CacheLever {
  enum class Mode : uint8_t { kOff, kObserved, kEnforced };

  Mode mode = Mode::kOff;
  // The list that gets the saving.
  std::string list;
  int64_t revision = 0;

  bool on() const { return mode != Mode::kOff; }
  bool enforced() const { return mode == Mode::kEnforced; }
};

struct CacheLevers {
  CacheLever breakpoints;
  CacheLever keep_warm;
};

// Enough of a prompt to tell what has changed since the one before. The tools are not in it.
struct PromptOutline {
  // Hashes of the system prompt and of the first message. Cache markers play no part.
  uint64_t system = 0;
  uint64_t first_message = 0;
  int64_t system_bytes = 0;
  int64_t message_bytes = 0;
  int messages = 0;
  // It has no answer of the model's yet.
  bool opening = false;
  // The provider holds the earlier turns, so the figures above cover only the newest.
  bool partial = false;
  // Somebody has replied to an answer, which no one-shot job or side request does.
  bool attended = false;
};

// Parts of a prompt, each as a share of its bytes from its start.
struct PromptShares {
  // What an earlier request within a cache lifetime also began with.
  double repeated = 0;
  // What the agent's markers are expected to read from the cache, and then to write.
  double read = 0;
  double written = 0;
};

struct CacheNotes {
  // One line of requests, each of which extends the one before. A conversation's side requests, and
  // what follows its compaction, are threads of their own. 0 if the body could not be read.
  uint64_t thread = 0;
  // A hash of the upstream, the client, the model and the credential.
  uint64_t caller = 0;
  PromptOutline outline;
  CacheLevers levers;

  // Set for a request that could have had cache markers, and came with none.
  PromptShares shares;
  // What the body that was answered had of ours.
  int markers_added = 0;
  bool lengthened = false;

  // A list asks to keep it warm, but the host's file does not allow that.
  bool lacks_consent = false;
  bool from_subagent = false;
  bool can_lengthen = false;
  bool can_ping = false;
  // Names the copy that is held for pings; 0 if there is none.
  uint64_t held = 0;
  // The answer said that one of the provider's rate limits is nearly used up.
  bool near_rate_limit = false;
};

}  // namespace secateur::agent
