#include "agent/dialect/prompt.h"

#include <algorithm>
#include <span>

#include "common/base/hash.h"

namespace secateur::agent {
namespace {

// Messages, a message, its content, a block, its text.
constexpr int kDeepestText = 4;

bool AppendText(json::Value value, int depth, std::string& text) {
  if (!value.IsSet()) return true;
  if (depth > kDeepestText) return false;
  if (value.IsString()) {
    std::string scratch;
    text.append(value.String(scratch)).push_back('\n');
    return true;
  }
  if (value.IsArray()) {
    for (const json::Value element : value.Elements()) {
      if (!AppendText(element, depth + 1, text)) return false;
    }
    return true;
  }
  for (const std::string_view key : {"text", "parts", "content"}) {
    if (const json::Value inner = value[key]) return AppendText(inner, depth + 1, text);
  }
  return value["cachePoint"] || value["type"].Is("additional_tools");
}

std::optional<std::string> TextOf(const Request& request, std::span<const json::Value> parts) {
  if (request.history.continues || std::ranges::any_of(request.tools, &Tool::built_in)) {
    return std::nullopt;
  }
  std::string text;
  for (const json::Value part : parts) {
    if (!AppendText(part, 0, text)) return std::nullopt;
  }
  return text;
}

}  // namespace

std::optional<std::string> PromptText(const Request& request) {
  return TextOf(request, request.prompt);
}

std::optional<std::string> SystemText(const Request& request) {
  if (request.prompt.size() < 2) return std::nullopt;
  return TextOf(request, std::span(request.prompt).first(1));
}

uint64_t HashContent(json::Value content) {
  if (content.IsString()) return Mix(0, Hash(content.Raw()));
  uint64_t hash = 0;
  for (const json::Value block : content.Elements()) {
    for (const json::Value member : block.Members()) {
      const json::Value key = member.Key();
      if (key.Is("type") || key.Is("cache_control") || key.Is("cachePoint")) continue;
      hash = Mix(hash, Hash(member.Raw()));
    }
  }
  return hash;
}

bool IsBillingBlock(json::Value block) {
  return block["text"].Raw().starts_with("\"x-anthropic-billing-header:");
}

}  // namespace secateur::agent
