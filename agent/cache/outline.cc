#include "agent/cache/outline.h"

#include <algorithm>
#include <utility>

#include "agent/dialect/prompt.h"
#include "common/base/hash.h"

namespace secateur::agent {
namespace {

using json::Value;

void AddSystem(Value part, PromptOutline& outline) {
  if (!part.IsSet()) return;
  outline.system_bytes += std::ssize(part.Raw());
  if (!part.IsArray()) {
    outline.system = Mix(outline.system, Hash(part.Raw()));
    return;
  }
  for (const Value block : part.Elements()) {
    const Value text = block["text"];
    if (text && !IsBillingBlock(block)) outline.system = Mix(outline.system, Hash(text.Raw()));
  }
}

// Tool results come in the user's name too, and before anything that a person typed.
bool IsFromPerson(Value content) {
  if (content.IsString()) return true;
  const Value::Range blocks = content.Elements();
  return !blocks.empty() && !(*blocks.begin())["tool_use_id"];
}

bool IsAttended(const History& history) {
  int answers = 0;
  return std::ranges::any_of(history.said, [&](const Said& said) {
    const bool from_model = std::exchange(answers, said.answers) != said.answers;
    return said.answers > 0 && !from_model && IsFromPerson(said.content);
  });
}

}  // namespace

PromptOutline OutlineOf(const Request& request) {
  const History& history = request.history;
  PromptOutline outline{.messages = static_cast<int>(history.said.size()),
                        .opening = history.answers == 0 && !history.continues,
                        .partial = history.continues,
                        .attended = IsAttended(history)};
  if (request.prompt.empty()) return outline;

  // Chat has no system prompt of its own, and like Responses may open with system messages.
  if (request.prompt.size() > 1) AddSystem(request.prompt[0], outline);
  const Value messages = request.prompt[request.prompt.size() > 1 ? 1 : 0];
  const int64_t system_apart = outline.system_bytes;
  for (const Value message : messages.Elements()) {
    if (!message["role"].Is("system") && !message["role"].Is("developer")) break;
    AddSystem(message["content"], outline);
  }
  outline.message_bytes = std::ssize(messages.Raw()) - (outline.system_bytes - system_apart);
  if (!history.said.empty() && !history.continues) {
    outline.first_message = HashContent(history.said.front().content);
  }
  return outline;
}

}  // namespace secateur::agent
