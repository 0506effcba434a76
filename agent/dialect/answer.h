#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "common/json/document.h"
#include "common/pricing/usage.h"

namespace secateur::agent {

// What has been learnt from a response so far.
struct Answer {
  static constexpr size_t kMaxCalls = 1000;

  std::string model;
  std::optional<pricing::Usage> usage;
  std::vector<std::string> calls;
  // For each call, CallKey of its id, and its arguments if they came whole and it is to a loader.
  struct CallDetail {
    uint64_t key = 0;
    std::string arguments;
  };
  std::vector<CallDetail> call_details;
  // It reported an error after its 200.
  bool failed = false;
  // Its last event has come.
  bool finished = false;

  // The id of a background response that had not ended when this was said of it.
  std::string running_id;
  // Billed searches, where the usage itself does not count them.
  int64_t searches = 0;
  // For each model that declined and handed over to a fallback: whether its refusal is billed.
  std::vector<bool> billed_refusals;

  // MarkKey of its last thinking signature, its last call or item, and its own id; or 0.
  uint64_t signature = 0;
  uint64_t item = 0;
  uint64_t id = 0;

  // Tells the parts of a stream that are sent more than once from new ones.
  std::vector<uint64_t> seen;

  void AddCall(std::string name, json::Value call_id, json::Value arguments = {});
  void SetModel(json::Value name);
  // The usage, with at least one pass.
  pricing::Usage& Usage();
  // False if `part` has been seen before.
  bool FirstSight(uint64_t part);
};

// What a signature or id is remembered by. 0 for one that other conversations may have too, such as
// "call_1".
uint64_t MarkKey(json::Value id);

// What a call and its result are matched by.
uint64_t CallKey(json::Value id);

// Overwrites `key` if `id` makes a mark.
void SetMark(uint64_t& key, json::Value id);

// A count of tokens, or `otherwise` if it is absent, negative or beyond belief.
int64_t Count(json::Value count, int64_t otherwise = 0);

// Overwrites `text` if `value` is a string of a sane length.
void SetLabel(std::string& text, json::Value value);

}  // namespace secateur::agent
