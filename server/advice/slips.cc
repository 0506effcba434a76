#include "server/advice/slips.h"

#include <algorithm>
#include <optional>

#include <fmt/format.h>

#include "common/base/text.h"
#include "common/rules/catalog.h"
#include "common/rules/list_patch.h"
#include "common/rules/protected_tools.h"

namespace secateur::tools {
namespace {

// Each is compared with every known name, and nobody types more by hand.
constexpr size_t kMaxEntriesChecked = 200;

bool HoldsTools(const rules::ListField& field) {
  return field.kind == v1::LIST_FIELD_KIND_EDIT || field.kind == v1::LIST_FIELD_KIND_KEEP;
}

// Claude Code's permission rules look like a list's entries, and mean something else.
std::optional<std::string> ClaudeCodeSpelling(const std::string& entry) {
  if (const size_t open = entry.find('('); open != std::string::npos && entry.ends_with(')')) {
    return fmt::format(
        "is a permission rule of Claude Code, and matches no tool. A list takes whole tools, such "
        "as {}",
        entry.substr(0, open));
  }
  if (entry.starts_with("mcp__") && entry.find("__", 5) == std::string::npos && !IsGlob(entry)) {
    return fmt::format("matches no tool; for all of that server's, write {}__*", entry);
  }
  return std::nullopt;
}

std::optional<std::string> Misspelling(const std::string& entry, const Vocabulary& known) {
  std::vector<std::string> names;
  for (const rules::ToolId& tool : known.tools) {
    if (!IsGlob(entry)) {
      names.push_back(tool.full());
    } else if (std::string glob = catalog::ServerGlob("", tool.full()); !glob.empty()) {
      names.push_back(std::move(glob));
    }
  }
  const std::optional<std::string> near = Nearest(entry, names);
  if (!near) return std::nullopt;
  return fmt::format("matches no tool that a host has offered; did you mean {}?", Printable(*near));
}

std::optional<std::string> SlipIn(std::string_view field, const std::string& entry,
                                  const Vocabulary& known) {
  const rules::ToolId tool(entry);
  if (field != "keep" && rules::LoadsTools(tool)) {
    return "has no effect: a client finds its other tools through this one";
  }
  if (field == "defer" && rules::IsNeverDeferred(tool)) {
    return "has no effect: the model always needs to see this tool";
  }
  if (field == "remove" && catalog::IsCore(entry)) return "is a core tool of its client";
  if (rules::MatchesAny(entry, known.tools)) return std::nullopt;
  if (auto slip = ClaudeCodeSpelling(entry)) return slip;
  return Misspelling(entry, known);
}

void AddSelectorSlips(const std::string& hosts, const Vocabulary& known,
                      std::vector<std::string>& slips) {
  for (const auto& [key, value] : Selector::Parse(hosts).value_or(Selector()).Values()) {
    const auto values = known.label_values.find(key);
    if (values == known.label_values.end() || values->second.contains(value)) continue;
    for (const std::string& real : values->second) {
      if (!EqualsIgnoringCase(real, value)) continue;
      slips.push_back(Printable(
          fmt::format("hosts: no host has {0}={1}, but some have {0}={2}; letter case counts", key,
                      value, real)));
    }
  }
}

}  // namespace

bool NamesNewTools(Change change) {
  return std::ranges::any_of(rules::ListFields(), [&](const rules::ListField& field) {
    return HoldsTools(field) && !rules::AddedTo(field, change.before, change.after).empty();
  });
}

std::vector<std::string> FindSlips(Change change, const Vocabulary& known) {
  std::vector<std::string> slips;
  if (change.after.hosts() != change.before.hosts()) {
    AddSelectorSlips(change.after.hosts(), known, slips);
  }
  for (const rules::ListField& field : rules::ListFields()) {
    if (!HoldsTools(field)) continue;
    std::vector<std::string> added = rules::AddedTo(field, change.before, change.after);
    added.resize(std::min(added.size(), kMaxEntriesChecked));
    for (const std::string& entry : added) {
      if (const auto slip = SlipIn(field.key, entry, known)) {
        slips.push_back(fmt::format("{}: {} {}", field.key, entry, *slip));
      }
    }
  }
  return slips;
}

}  // namespace secateur::tools
