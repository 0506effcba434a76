#pragma once

#include <span>
#include <string_view>

#include "secateur/v1/lists.pb.h"

namespace secateur::rules {

inline constexpr size_t kMaxEntries = 10'000;
inline constexpr size_t kMaxEntryBytes = 256;

// The names that a list's `clients` may hold.
std::span<const std::string> ClientNames();
// One of ClientNames(); "other" if the header tells nothing.
std::string_view ClientOf(std::string_view user_agent);
// The client that `client` is a special case of, or else itself. A list for "claude-code" is also
// for "claude-agent-sdk", and one for "other" also for "ai-sdk" and "langchain".
std::string_view FamilyOf(std::string_view client);

bool IsObserved(const v1::ToolList& list);

// The words of a list's `cache`, and whether it has one of them.
inline constexpr std::string_view kBreakpoints = "breakpoints";
inline constexpr std::string_view kKeepWarm = "keep-warm";
bool HasCacheSwitch(const v1::ToolList& list, std::string_view word);

// Whether `paths` names `path`, exactly or as a suffix. `path` has no query.
bool NamesPath(const v1::ToolList& list, std::string_view path);

}  // namespace secateur::rules
