#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "demo/standin/answer.h"
#include "demo/standin/json.h"
#include "demo/standin/models.h"

namespace secateur::standin {

// Remembers its counts, since each turn repeats the turn before. Not thread-safe.
class TokenCounter {
 public:
  explicit TokenCounter(std::function<int64_t(std::string_view)> count);

  int64_t OfText(std::string_view text);
  // As printed without white space and without its cache marker. `hash` is its HashJson.
  int64_t OfJson(const Json& value, uint64_t hash);

 private:
  int64_t Remember(uint64_t hash, int64_t tokens);

  std::function<int64_t(std::string_view)> count_;
  std::unordered_map<uint64_t, int64_t> known_;
};

enum class Breakpoint { kNone, kShort, kLong };

// The unit that the cache knows: a tool, or one piece of a message.
struct Block {
  uint64_t hash = 0;
  int64_t tokens = 0;
  Breakpoint breakpoint = Breakpoint::kNone;
};

struct ReplayedThinking {
  std::string_view signature;
  // Such as "messages.1.content.0".
  std::string path;
  // The fingerprint of all that came before its message.
  uint64_t fingerprint = 0;
  size_t block = 0;
};

// A request in the order that the model reads it, whatever its dialect. It points into the body.
class Prompt {
 public:
  explicit Prompt(TokenCounter& counter) : counter_(counter) {}

  // Each Add appends one block.
  void AddText(std::string_view text);
  void AddJson(const Json& value);
  void AddImage(const Json& value);
  // A string is one text block; anything else but null is added as JSON.
  void AddValue(const Json& value);
  void AddThinking(std::string_view text, std::string_view signature, std::string path);
  // What vendors put before the tools, to explain them to the model.
  void AddToolPreamble(int64_t tokens);

  void BeginMessage(std::string_view role, bool from_assistant);
  // A parameter that splits the cache from here on, but that thinking is not bound to.
  void SplitCache(const Json& parameter);
  // On the newest block.
  void MarkBreakpoint(Breakpoint breakpoint);

  int64_t TokenCount() const;
  // Of everything but thinking blocks and cache markers.
  uint64_t fingerprint() const { return fingerprint_; }

  Question question;
  Model model;
  std::vector<Block> blocks;
  std::vector<ReplayedThinking> thinking;
  // The body that it points into, if that came in base64 inside another.
  Json decoded_body;

  bool ignores_deferral = false;
  // `max_tokens: 0`: the request only uses the cache.
  bool wants_no_output = false;
  bool thinking_disabled = false;
  // `prefix_mismatch_behavior`, if given, and whether the header that enables it is there.
  std::string_view on_stale_thinking;
  bool binding_controls = false;

 private:
  void Add(uint64_t hash, int64_t tokens);
  void Append(uint64_t hash, int64_t tokens);

  TokenCounter& counter_;
  uint64_t fingerprint_ = 0;
  uint64_t fingerprint_before_message_ = 0;
  bool in_assistant_turn_ = false;
  // Goes into the next block.
  Block lead_;
};

}  // namespace secateur::standin
