#include "demo/standin/prompt.h"

#include <utility>

namespace secateur::standin {
namespace {

constexpr size_t kMostRemembered = 1'000'000;
constexpr int64_t kTokensAMessage = 3;

int64_t TokenEveryFourBytes(std::string_view text) { return (std::ssize(text) + 3) / 4; }

}  // namespace

TokenCounter::TokenCounter(std::function<int64_t(std::string_view)> count)
    : count_(count ? std::move(count) : TokenEveryFourBytes) {}

int64_t TokenCounter::OfText(std::string_view text) {
  const uint64_t hash = Hash(text);
  const auto known = known_.find(hash);
  return known != known_.end() ? known->second : Remember(hash, count_(text));
}

int64_t TokenCounter::OfJson(const Json& value, uint64_t hash) {
  if (const auto known = known_.find(hash); known != known_.end()) return known->second;
  if (!value.is_object()) return Remember(hash, count_(Print(value)));
  Object unmarked;
  for (const auto& member : value.get_object()) {
    if (!IsCacheMarker(member.key())) unmarked[member.key()] = member.value();
  }
  return Remember(hash, count_(Print(std::move(unmarked))));
}

int64_t TokenCounter::Remember(uint64_t hash, int64_t tokens) {
  if (known_.size() >= kMostRemembered) known_.clear();
  return known_[hash] = tokens;
}

void Prompt::AddText(std::string_view text) { Add(Hash(text), counter_.OfText(text)); }

void Prompt::AddJson(const Json& value) {
  const uint64_t hash = HashJson(value);
  Add(hash, counter_.OfJson(value, hash));
}

void Prompt::AddImage(const Json& value) { Add(HashJson(value), kTokensAnImage); }

void Prompt::AddValue(const Json& value) {
  if (value.is_string()) {
    AddText(Text(value));
  } else if (!value.is_null()) {
    AddJson(value);
  }
}

void Prompt::AddThinking(std::string_view text, std::string_view signature, std::string path) {
  thinking.push_back({signature, std::move(path), fingerprint_before_message_, blocks.size()});
  ++question.thinking_blocks;
  Append(Hash(signature), counter_.OfText(text));
}

void Prompt::AddToolPreamble(int64_t tokens) { lead_.tokens += tokens; }

void Prompt::BeginMessage(std::string_view role, bool from_assistant) {
  // Consecutive assistant messages are one turn.
  if (from_assistant && in_assistant_turn_) return;
  in_assistant_turn_ = from_assistant;
  question.assistant_turns += from_assistant ? 1 : 0;
  fingerprint_before_message_ = fingerprint_;
  fingerprint_ = Mix(fingerprint_, Hash(role));
  lead_.hash = Mix(lead_.hash, Hash(role));
  lead_.tokens += kTokensAMessage;
}

void Prompt::SplitCache(const Json& parameter) {
  lead_.hash = Mix(lead_.hash, HashJson(parameter));
}

void Prompt::MarkBreakpoint(Breakpoint breakpoint) {
  if (!blocks.empty() && breakpoint != Breakpoint::kNone) blocks.back().breakpoint = breakpoint;
}

int64_t Prompt::TokenCount() const {
  int64_t tokens = 0;
  for (const Block& block : blocks) tokens += block.tokens;
  return tokens;
}

void Prompt::Add(uint64_t hash, int64_t tokens) {
  fingerprint_ = Mix(fingerprint_, hash);
  Append(hash, tokens);
}

void Prompt::Append(uint64_t hash, int64_t tokens) {
  const Block lead = std::exchange(lead_, {});
  blocks.push_back({Mix(lead.hash, hash), lead.tokens + tokens});
}

}  // namespace secateur::standin
