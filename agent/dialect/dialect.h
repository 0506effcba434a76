#pragma once

#include <span>
#include <string>
#include <string_view>

#include "agent/dialect/answer.h"
#include "agent/dialect/request.h"

namespace secateur::agent {

// All that we know of one API's bodies.
struct Dialect {
  std::string_view name;
  // `request` has been Reset to `root`.
  void (*read_request)(json::Value root, Request& request);
  // Takes a whole response, or each event of a stream in turn.
  void (*read_answer)(json::Value part, Answer& answer);
  // An event with none of these in its text need not be read. Each ends with a bare quote, so
  // that what a model writes cannot match.
  std::span<const std::string_view> telling;
  // A format with {status}, {kind} and {message}; the last is a JSON string.
  std::string_view error_shape;
  // {kind}, for the client's faults and for ours.
  std::string_view client_error;
  std::string_view server_error;
};

extern const Dialect kAnthropic;
extern const Dialect kBedrockAnthropic;
extern const Dialect kChat;
extern const Dialect kResponses;
extern const Dialect kGemini;
extern const Dialect kConverse;

inline constexpr std::string_view kBedrockErrorShape = R"({{"message":{message}}})";
inline constexpr std::string_view kOpenAiErrorShape =
    R"({{"error":{{"message":{message},"type":"{kind}","param":null,"code":null}}}})";

std::string ErrorBody(const Dialect& dialect, int status, std::string_view message);

// Reads a Chat or Responses `usage`, whose prompt count includes what was cached.
void ReadOpenAiUsage(json::Value prompt_tokens, json::Value details, json::Value output_tokens,
                     Answer& answer);

// Whether the model checks that thinking is replayed with the tools that it was made with. True
// for any name that is not known to be an older Claude's.
bool BindsThinking(std::string_view model);

// Whether an error is the provider's refusal of such thinking.
bool IsBindingRejection(std::string_view error_body);

}  // namespace secateur::agent
