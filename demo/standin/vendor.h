#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

#include "demo/standin/framing.h"
#include "demo/standin/prompt.h"
#include "demo/standin/request_path.h"
#include "demo/standin/thinking.h"

namespace secateur::standin {

struct Incoming {
  const RequestPath& route;
  const Headers& headers;
  const Json& body;
};

inline constexpr std::string_view kThought = "I should look before I change anything.";

// An answer that has been decided on and billed, before it is put into a dialect.
struct Reply {
  const Incoming& incoming;
  const Prompt& prompt;
  const Answer& answer;
  const ThinkingCheck& check;
  uint64_t id = 0;
  int64_t created = 0;
  // Empty if the model did not think.
  std::string signature;
  Tokens tokens;
  // Part of tokens.output.
  int64_t thinking_tokens = 0;

  // `prefix`, then 24 digits that no other answer or `part` has.
  std::string Id(std::string_view prefix, size_t part = 0) const;
};

// One dialect, as its vendor serves it.
struct Vendor {
  // An error is the message of a 400.
  absl::Status (*read)(const Incoming& incoming, Prompt& prompt);
  Json (*whole)(const Reply& reply);
  std::vector<Event> (*stream)(const Reply& reply);
  Json (*error)(int status, std::string_view message);
};

extern const Vendor kMessagesVendor;
extern const Vendor kChatVendor;
extern const Vendor kResponsesVendor;
extern const Vendor kGeminiVendor;
extern const Vendor kConverseVendor;

// `text` in the few pieces that a stream delivers it in, cut at spaces.
std::vector<std::string_view> Deltas(std::string_view text);
// An empty object if they are no JSON.
Json ArgumentsOf(const Call& call);

// Shared by the two dialects that serve Claude. A marker is a `cache_control` or a `cachePoint`.
inline constexpr int64_t kClaudeToolPreamble = 286;
Breakpoint ClaudeBreakpoint(const Json& marker);
absl::Status CheckClaudeBreakpoints(const Prompt& prompt);
absl::Status ReadClaudeThinking(const Json& thinking, std::string_view betas, Prompt& prompt);

// Shared by OpenAI's two.
inline constexpr int64_t kOpenAiToolPreamble = 16;
void AddOpenAiContent(const Json& content, const Json& body, Prompt& prompt);
void MarkImplicitBreakpoint(const Json& body, Prompt& prompt);
Json OpenAiError(int status, std::string_view message);

}  // namespace secateur::standin
