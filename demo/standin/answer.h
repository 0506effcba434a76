#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "demo/standin/wire.h"

// What the stand-in is told to answer.
namespace secateur::standin {

struct Call {
  // `namespace__name` for a tool in a namespace.
  std::string tool;
  // A JSON object, or any text for a custom tool.
  std::string arguments = "{}";
};

struct Answer {
  std::string text = "Done.";
  std::vector<Call> calls;
  // Unset: as the model would. Claude models that bind thinking think unless it is disabled.
  std::optional<bool> think;

  // 400 unless the request offers each of these tools.
  std::vector<std::string> needs;
  // 400 unless the model has the definition of each: it is not deferred, or has been loaded.
  std::vector<std::string> sees;
  // Another status is sent as the dialect's error, with `text` as its message, and is not billed.
  int status = 200;
  Headers headers;

  // Faults and delays, at the chunk of this index; 0 comes before the response's head.
  int64_t at_chunk = 0;
  int64_t pause_ms = 0;
  // Until the server is told to release it.
  bool hold = false;
  // A stream ends there, with the dialect's error event or with a closed connection.
  bool fail = false;
  bool break_off = false;

  // "gzip", "deflate", "br" or "zstd". A stream is flushed after each event.
  std::string encoding;
};

// A request with this header, holding an Answer as JSON, gets that answer whatever the script says.
inline constexpr std::string_view kAnswerHeader = "x-standin-answer";

// An object with the fields' names as keys, all optional.
std::string AnswerToJson(const Answer& answer);
absl::StatusOr<Answer> AnswerFromJson(std::string_view text);

enum class Dialect { kMessages, kChat, kResponses, kGemini, kConverse };

// What the stand-in read in a request.
struct Question {
  Dialect dialect = Dialect::kMessages;
  std::string model;
  bool streamed = false;
  bool counts_tokens = false;
  // In order, deferred ones included. A nameless built-in goes by its type.
  std::vector<std::string> tools;
  std::vector<std::string> deferred_tools;
  // The deferred ones that the history has loaded.
  std::vector<std::string> loaded_tools;
  // In the history.
  int assistant_turns = 0;
  int thinking_blocks = 0;

  bool Offers(std::string_view tool) const;
  // Whether its definition is in the prompt.
  bool Shows(std::string_view tool) const;
};

using Script = std::function<Answer(const Question&)>;

// From a JSON array of answers. A request that offers tools gets the one whose index is its number
// of assistant turns; any other request gets the default answer.
absl::StatusOr<Script> ScriptFromJson(std::string_view text);

}  // namespace secateur::standin
