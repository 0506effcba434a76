#include "common/rules/lists.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::rules {
namespace {

using Entries = google::protobuf::RepeatedPtrField<std::string>;

constexpr size_t kMaxNameBytes = 63;

constexpr struct {
  std::string_view prefix;
  std::string_view client;
} kUserAgents[] = {
    {"claude-cli/", "claude-code"},
    {"claude-code/", "claude-code"},
    {"codex", "codex"},
    {"geminicli", "gemini-cli"},
    {"opencode/", "opencode"},
    {"anthropic", "anthropic-sdk"},
    {"asyncanthropic", "anthropic-sdk"},
    {"openai/", "openai-sdk"},
    {"asyncopenai/", "openai-sdk"},
    {"azureopenai/", "openai-sdk"},
    {"asyncazureopenai/", "openai-sdk"},
    {"google-genai-sdk/", "gemini-sdk"},
    {"", "other"},
};

absl::Status ValidateEntries(std::string_view field, const Entries& entries) {
  if (entries.size() > kMaxEntries) {
    return Invalid("{} has {} entries and the limit is {}; use globs such as mcp__server__*", field,
                   entries.size(), kMaxEntries);
  }
  for (const std::string& entry : entries) {
    if (entry.empty()) return Invalid("{} has an empty entry", field);
    if (entry.size() > kMaxEntryBytes) {
      return Invalid("{} has an entry of {} bytes and the limit is {}", field, entry.size(),
                     kMaxEntryBytes);
    }
    if (std::ranges::any_of(entry, [](char c) {
          return c == ',' || absl::ascii_isspace(c) || absl::ascii_iscntrl(c);
        })) {
      return Invalid(
          "{}: \"{}\" holds a space, a comma or a control character; give each name as "
          "an entry of its own",
          field, Printable(entry));
    }
  }
  return absl::OkStatus();
}

absl::Status ValidateName(const std::string& name) {
  const bool plain = std::ranges::all_of(
      name, [](char c) { return absl::ascii_isalnum(c) || c == '-' || c == '_' || c == '.'; });
  if (plain && !name.empty() && name.size() <= kMaxNameBytes && absl::ascii_isalnum(name[0])) {
    return absl::OkStatus();
  }
  return Invalid(
      "name: \"{}\" must start with a letter or digit, and hold at most {} letters, "
      "digits, '-', '_' and '.'",
      Printable(name), kMaxNameBytes);
}

}  // namespace

absl::Status Validate(const v1::ToolList& list) {
  RETURN_IF_ERROR(ValidateName(list.name()));
  RETURN_IF_ERROR(ValidateEntries("remove", list.remove()));
  RETURN_IF_ERROR(ValidateEntries("keep", list.keep()));
  RETURN_IF_ERROR(ValidateEntries("compact.enums", list.compact().enums()));
  RETURN_IF_ERROR(ValidateEntries("compact.patterns", list.compact().patterns()));
  RETURN_IF_ERROR(ValidateEntries("paths", list.paths()));
  RETURN_IF_ERROR(ValidateEntries("clients", list.clients()));
  for (const std::string& client : list.clients()) {
    if (std::ranges::count(ClientNames(), Lowercase(client)) == 0) {
      return Invalid("clients: \"{}\" is not one of {}", Printable(client), Join(ClientNames()));
    }
  }
  for (const std::string& path : list.paths()) {
    if (IsGlob(path)) {
      return Invalid(
          "paths: \"{}\" would never match; give a path or its end, with no query or "
          "wildcard",
          path);
    }
  }
  return absl::OkStatus();
}

std::span<const std::string> ClientNames() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> distinct;
    for (const auto& known : kUserAgents) {
      if (distinct.empty() || distinct.back() != known.client) distinct.emplace_back(known.client);
    }
    return distinct;
  }();
  return names;
}

std::string_view ClientOf(std::string_view user_agent) {
  return std::ranges::find_if(kUserAgents,
                              [&](const auto& known) {
                                return EqualsIgnoringCase(user_agent.substr(0, known.prefix.size()),
                                                          known.prefix);
                              })
      ->client;
}

bool IsObserved(const v1::ToolList& list) { return list.mode() == v1::MODE_OBSERVE; }

bool NamesPath(const v1::ToolList& list, std::string_view path) {
  return std::ranges::any_of(list.paths(),
                             [&](const std::string& named) { return path.ends_with(named); });
}

}  // namespace secateur::rules
