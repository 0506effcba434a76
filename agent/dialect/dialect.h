#pragma once

#include <string>
#include <string_view>

#include "agent/dialect/answer.h"
#include "agent/dialect/loader.h"
#include "agent/dialect/request.h"

namespace secateur::agent {

enum class CacheStyle : uint8_t {
  // Only up to the breakpoints that a request marks.
  kMarked,
  // Unasked, by published rules that differ by model.
  kAutomatic,
  // Unasked, with no promise of a hit.
  kBestEffort,
};

// How a breakpoint is written.
enum class MarkerSyntax : uint8_t {
  kNone,
  // A `cache_control` member of a block.
  kCacheControl,
  // A `cachePoint` element after a block.
  kCachePoint,
};

// Where a history's calls and results keep what a load is read from.
struct CallKeys {
  std::string_view arguments;
  // A call's id, in the call and in its result. Only for the APIs that have History::results.
  std::string_view id;
  std::string_view result_id;
};

// All that we know of one API's bodies. What differs between APIs is a member here: code elsewhere
// does not ask which API it has.
struct Dialect {
  // As users see it.
  std::string_view name;
  // `request` has been Reset to `root`.
  void (*read_request)(json::Value root, Request& request);
  CallKeys call_keys;
  // Formats for a tool of ours: its declaration, with JSON for {name}, {description} and {schema},
  // and what a tool of the main family has around that.
  std::string_view tool_shape;
  std::string_view tool_wrapper = "{}";
  // The best way of loading a deferred tool that the API has, for the models that take it.
  Loading loading = Loading::kByRestoring;
  // An answer's thinking signature may cover the tools.
  bool signs_tools = false;
  CacheStyle cache = CacheStyle::kMarked;
  MarkerSyntax markers = MarkerSyntax::kNone;
  // Takes a whole response, or each event of a stream in turn.
  void (*read_answer)(json::Value part, Answer& answer);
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

}  // namespace secateur::agent
