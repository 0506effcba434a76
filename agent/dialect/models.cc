#include "agent/dialect/models.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>

#include "common/base/text.h"

namespace secateur::agent {
namespace {

using Version = std::pair<int, int>;

constexpr Version kFirstClaudeThatBinds = {5, 1};
constexpr Version kFirstClaudeThatDefers = {4, 5};
constexpr Version kFirstGptThatInserts = {5, 4};

constexpr std::string_view kAnthropicHost = "api.anthropic.com";
constexpr std::string_view kClaudeFamilies[] = {"opus-",  "sonnet-", "haiku-",
                                                "fable-", "mythos-", "instant-"};
constexpr std::string_view kOtherFamilies[] = {
    "gpt-", "gemini-", "gemma",   "llama",       "qwen",    "deepseek",  "mistral", "kimi",
    "glm-", "grok-",   "minimax", "amazon.nova", "command", "codestral", "devstral"};
// These serve no Claude through the APIs in which a name could hide one.
constexpr std::string_view kHostsWithoutClaude[] = {"api.openai.com", "*.api.openai.com",
                                                    "chatgpt.com", "*.openai.azure.com",
                                                    "generativelanguage.googleapis.com"};

// Takes one or two digits that are a word of their own off the front of `text`.
std::optional<int> TakeNumber(std::string_view& text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  if (digits == 0 || digits > 2 || (digits < text.size() && absl::ascii_isalpha(text[digits]))) {
    return std::nullopt;
  }
  const int number = digits == 1 ? text[0] - '0' : (text[0] - '0') * 10 + (text[1] - '0');
  text.remove_prefix(digits);
  return number;
}

// "4-5", "4.5" or "5", at the front. A date may follow, but what else has a digit may be anything.
std::optional<Version> VersionAt(std::string_view text) {
  const std::optional<int> major = TakeNumber(text);
  if (!major) return std::nullopt;
  if (text.size() < 2 || (text[0] != '-' && text[0] != '.') || !absl::ascii_isdigit(text[1])) {
    return Version{*major, 0};
  }
  text.remove_prefix(1);
  if (const std::optional<int> minor = TakeNumber(text)) return Version{*major, *minor};
  return text.starts_with("20") ? std::optional(Version{*major, 0}) : std::nullopt;
}

std::optional<std::string_view> After(std::string_view text, std::string_view part) {
  const size_t at = text.find(part);
  return at == std::string_view::npos ? std::nullopt : std::optional(text.substr(at + part.size()));
}

std::optional<Version> ClaudeVersion(std::string_view model) {
  std::string_view rest = After(model, "claude-").value_or("");
  for (const std::string_view family : kClaudeFamilies) {
    if (rest.starts_with(family)) rest.remove_prefix(family.size());
  }
  return VersionAt(rest);
}

bool IsCloud(std::string_view host) {
  return host.ends_with(".amazonaws.com") || host.ends_with(".googleapis.com");
}

bool MayBeBindingClaude(const Destination& to) {
  // A gateway may serve a newer Claude under an older one's name.
  if (After(to.model, "claude")) {
    return BindsThinking(to.model) || !(to.host == kAnthropicHost || IsCloud(to.host));
  }
  const std::string model = Lowercase(to.model);
  return std::ranges::none_of(kOtherFamilies,
                              [&](auto family) { return After(model, family).has_value(); }) &&
         std::ranges::none_of(kHostsWithoutClaude,
                              [&](auto host) { return GlobMatches(host, to.host); });
}

bool TakesReferences(const Destination& to) {
  const std::optional<Version> version = ClaudeVersion(to.model);
  if (version && *version < kFirstClaudeThatDefers) return false;
  // If an unbound conversation's load is refused, it can still fall back.
  const bool can_fall_back = version && *version < kFirstClaudeThatBinds;
  return to.defers.value_or(can_fall_back || to.host == kAnthropicHost ||
                            (IsCloud(to.host) && to.client_defers));
}

bool TakesInsertions(const Destination& to) {
  const std::optional<Version> version = VersionAt(After(to.model, "gpt-").value_or(""));
  return to.defers.value_or(true) && version >= kFirstGptThatInserts;
}

}  // namespace

bool BindsThinking(std::string_view model) {
  return ClaudeVersion(model).value_or(kFirstClaudeThatBinds) >= kFirstClaudeThatBinds;
}

Loading SafeLoading(const Dialect& dialect, const Destination& to) {
  if (dialect.loading == Loading::kByReference && TakesReferences(to)) return dialect.loading;
  if (dialect.loading == Loading::kByInsertion && TakesInsertions(to)) return dialect.loading;
  // Restoring changes the tools in mid-conversation, which bound thinking does not survive.
  return MayBeBindingClaude(to) || to.defers == false ? Loading::kNone : Loading::kByRestoring;
}

}  // namespace secateur::agent
