#pragma once

#include <span>
#include <string_view>

#include <absl/status/status.h>

#include "secateur/v1/lists.pb.h"

namespace secateur::rules {

inline constexpr int kMaxEntries = 10'000;
inline constexpr size_t kMaxEntryBytes = 256;

// INVALID_ARGUMENT names the field at fault. The selector in `hosts` is not looked at.
absl::Status Validate(const v1::ToolList& list);

// The names that a list's `clients` may hold.
std::span<const std::string> ClientNames();
// One of ClientNames(); "other" if the header tells nothing.
std::string_view ClientOf(std::string_view user_agent);

bool IsObserved(const v1::ToolList& list);

// Whether `paths` names `path`, exactly or as a suffix. `path` has no query.
bool NamesPath(const v1::ToolList& list, std::string_view path);

// Whether the list has a say in a request.
bool Applies(const v1::ToolList& list, std::string_view client, std::string_view path);

// A tool in a namespace answers to `bare` and to `full`, which is namespace__name.
struct ToolName {
  std::string_view full;
  std::string_view bare;

  explicit ToolName(std::string_view name) : full(name), bare(name) {}
  ToolName(std::string_view full, std::string_view bare) : full(full), bare(bare) {}
};

// Whether a list's entry, a name or a glob, stands for the tool.
bool Matches(std::string_view entry, ToolName tool);

// Whether it stands for any of these full names, each of which may be namespace__name.
bool MatchesAny(std::string_view entry, std::span<const std::string> names);

struct Verdict {
  bool remove = false;
  bool compact_enums = false;
  bool compact_patterns = false;
  // The first list by name that asks for it, which gets the saving. Null if nothing is asked.
  const v1::ToolList* list = nullptr;
  // A list whose `keep` has the tool; then nothing is asked.
  const v1::ToolList* kept_by = nullptr;
};

// What the lists together do to a tool, whatever their modes.
Verdict Judge(const v1::ListSet& lists, ToolName tool);

}  // namespace secateur::rules
