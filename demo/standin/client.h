#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "demo/standin/answer.h"
#include "demo/standin/wire.h"

namespace secateur::standin {

enum class Api {
  kMessages,
  kVertex,
  kBedrockInvoke,
  kConverse,
  kChat,
  kAzureChat,
  kLegacyFunctions,
  kResponses,
  kGemini,
};

inline constexpr Api kEveryApi[] = {Api::kMessages,        Api::kVertex,    Api::kBedrockInvoke,
                                    Api::kConverse,        Api::kChat,      Api::kAzureChat,
                                    Api::kLegacyFunctions, Api::kResponses, Api::kGemini};

std::string_view ApiName(Api api);
// The agent's built-in upstream for the vendor whose models the API serves.
std::string_view UpstreamOf(Api api);

struct Tool {
  std::string name;
  std::string description;
  std::string schema = R"({"type":"object","properties":{"query":{"type":"string"}}})";
  // In Messages and Responses.
  bool deferred = false;
};

// Tools of these names, each with a description of its own of about `bytes`.
std::vector<Tool> SampleTools(const std::vector<std::string>& names, size_t bytes = 4000);

// What a Claude request asks for: breakpoints on the last tool, the system prompt and the newest
// message. Other models cache unasked, and for them kLong asks for the long lifetime.
enum class Caching { kNone, kShort, kLong };

struct Opening {
  Api api = Api::kMessages;
  std::vector<Tool> tools;
  bool stream = false;
  // Empty: one that the stand-in has rates for. For Messages, that one binds its thinking.
  std::string model;
  std::string system = "You are a coding agent.";
  std::string prompt = "Fix the failing test.";
  Caching caching = Caching::kShort;
  // Sent besides a content type and a dummy key.
  Headers headers;
};

using Transport = std::function<Response(const Request&)>;

// Sends to `base_url` followed by the request's target. With no complete answer, the status is 0
// and the body is the cause.
Transport OverHttp(std::string base_url);

// The client's side of a tool-using conversation. A copy is a fork.
class Conversation {
 public:
  explicit Conversation(const Opening& opening);
  // Carries on from a request that a real client sent.
  static absl::StatusOr<Conversation> Resume(const Request& recorded);

  Conversation(const Conversation& other);
  Conversation& operator=(const Conversation& other);
  ~Conversation();

  // Next, then Hear if the status is 200. Throws if Hear fails.
  Response Turn(const Transport& transport, const Answer& answer);

  // The request for the next turn. It asks for `answer`; without one the script decides.
  Request Next() const;
  Request Next(const Answer& answer) const;
  // Adds the answer to the history, then a result for each call or, if it has none, a new prompt.
  // After an error the history is as it was.
  absl::Status Hear(const Response& response);

  // What tools return from now on.
  void SetToolResult(std::string text);
  // Each adds to the newest user turn. A reference, which loads a deferred tool, is for Messages,
  // after an answer with a call.
  void Say(std::string_view text);
  void ShowImage(size_t base64_bytes);
  void ReferToTool(std::string_view name);
  // Replaces the history with one user message.
  void Compact(std::string_view summary);
  // Sets a top-level field of the body to this JSON; empty removes it.
  void SetField(std::string_view key, std::string_view value);
  // Empty removes it.
  void SetHeader(std::string_view name, std::string_view value);

 private:
  struct State;
  explicit Conversation(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace secateur::standin
