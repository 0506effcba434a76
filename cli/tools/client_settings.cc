#include "cli/tools/client_settings.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <set>

#include <fmt/format.h>

#include "common/base/quote.h"
#include "common/base/text.h"
#include "common/rules/catalog.h"
#include "common/rules/fields.h"
#include "common/rules/judge.h"

namespace secateur::cli {
namespace {

struct McpName {
  std::string server;
  std::string tool;
};

std::optional<McpName> SplitMcp(const std::string& name) {
  const size_t end = name.find("__", 5);
  if (!name.starts_with("mcp__") || end == std::string::npos) return std::nullopt;
  return McpName{name.substr(5, end - 5), name.substr(end + 2)};
}

std::string Spelled(const std::string& client, const std::string& name) {
  const std::optional<McpName> mcp = SplitMcp(name);
  if (mcp && client == "opencode") return mcp->server + "_" + mcp->tool;
  if (mcp && client == "gemini-cli") return "mcp_" + mcp->server + "_" + mcp->tool;
  return name;
}

// Whether some name could match both. Judged by their literal starts, so it errs towards yes.
bool MayOverlap(const std::string& glob, const std::string& other) {
  if (!IsGlob(other)) return GlobMatches(glob, other);
  const std::string a = glob.substr(0, glob.find_first_of("*?"));
  const std::string b = other.substr(0, other.find_first_of("*?"));
  return a.starts_with(b) || b.starts_with(a);
}

// Of globs, all but opencode take only the one for a whole MCP server.
bool TakesGlob(const std::string& client, const std::string& glob) {
  if (client == "opencode") return true;
  const std::string_view stem = std::string_view(glob).substr(0, glob.size() - 1);
  return !IsGlob(stem) && catalog::ServerGlob(client, stem) == glob;
}

// The names and globs to leave out, in the client's spelling.
std::set<std::string> Resolve(const std::string& client, const v1::ToolList& list,
                              const std::vector<std::string>& seen,
                              std::vector<std::string>& notes) {
  v1::ListSet spelled;
  v1::ToolList& own = *spelled.add_lists();
  for (const std::string& entry : list.keep()) own.add_keep(Spelled(client, entry));
  for (const std::string& entry : list.remove()) own.add_remove(Spelled(client, entry));
  const rules::Judge judge(spelled.lists(), {});
  const auto removed = [&](const std::string& name) {
    return judge.Of(catalog::GuessId(client, name)).action == rules::Action::kRemove;
  };
  // A glob that the client takes as it is would also remove what the judge spares.
  std::vector<std::string> spared(own.keep().begin(), own.keep().end());
  std::ranges::copy_if(seen, std::back_inserter(spared), std::not_fn(removed));
  std::set<std::string> names;
  for (const std::string& written : list.remove()) {
    const std::string entry = Spelled(client, written);
    const auto overlaps = [&](const std::string& kept) { return MayOverlap(entry, kept); };
    if (!IsGlob(entry)) {
      if (removed(entry)) names.insert(entry);
    } else if (TakesGlob(client, entry) && std::ranges::none_of(spared, overlaps)) {
      names.insert(entry);
    } else {
      const size_t before = names.size();
      for (const std::string& name : seen) {
        if (rules::Matches(entry, catalog::GuessId(client, name)) && removed(name))
          names.insert(name);
      }
      notes.push_back(
          fmt::format("{} cannot stand as a glob here, so it became the {} tools that agents have "
                      "seen it match",
                      written, names.size() - before));
    }
  }
  return names;
}

std::string JsonSettings(const std::set<std::string>& names, const char* outer, const char* inner) {
  std::vector<std::string> items;
  for (const std::string& name : names) items.push_back("\n      " + QuoteJson(name));
  return fmt::format("{{\n  \"{}\": {{\n    \"{}\": [{}\n    ]\n  }}\n}}\n", outer, inner,
                     Join(items, ","));
}

std::string OpencodeSettings(const std::set<std::string>& names) {
  std::vector<std::string> items;
  for (const std::string& name : names) items.push_back("\n    " + QuoteJson(name) + ": false");
  return fmt::format("{{\n  \"tools\": {{{}\n  }}\n}}\n", Join(items, ","));
}

std::string CodexSettings(const std::set<std::string>& names, std::vector<std::string>& notes) {
  std::map<std::string, std::vector<std::string>> servers;
  std::vector<std::string> others;
  for (const std::string& name : names) {
    if (const std::optional<McpName> mcp = SplitMcp(name)) {
      servers[mcp->server].push_back(QuoteJson(mcp->tool));
    } else {
      others.push_back(name);
    }
  }
  if (!others.empty()) {
    notes.push_back("Codex has this setting only for MCP tools, not for " + Join(others));
  }
  if (!servers.empty()) {
    notes.emplace_back(
        "Codex does not start with a table for a server that it lacks. It shows a - in a server's "
        "or tool's name as _, but here it needs the -");
  }
  std::vector<std::string> tables;
  for (const auto& [server, tools] : servers) {
    const bool whole = std::ranges::count(tools, QuoteJson("*")) > 0;
    const bool bare_key = server.find_first_of(".:/@") == std::string::npos;
    tables.push_back(
        fmt::format("[mcp_servers.{}]\n{}\n", bare_key ? server : QuoteJson(server),
                    whole ? "enabled = false" : "disabled_tools = [" + Join(tools) + "]"));
  }
  return Join(tables, "\n");
}

}  // namespace

ClientSettings SettingsFor(const std::string& client, const v1::ToolList& list,
                           const std::vector<std::string>& seen) {
  ClientSettings settings;
  if (list.mode() == v1::MODE_OBSERVE) {
    settings.notes.emplace_back(
        "the list is only observed, but these settings do remove its tools");
  }
  if (!rules::Applies(list, {.client = client})) {
    settings.notes.push_back("the list itself does not apply to " + client);
  }
  for (const rules::ListField& field : rules::ListFields()) {
    const bool edits =
        field.kind == v1::LIST_FIELD_KIND_EDIT || field.kind == v1::LIST_FIELD_KIND_SWITCH;
    if (edits && field.key != "remove" && !field.Of(list).empty()) {
      settings.notes.push_back(fmt::format("no client has a setting for `{}`", field.key));
    }
  }
  const std::set<std::string> names = Resolve(client, list, seen, settings.notes);
  if (client == "claude-code") {
    settings.file = "~/.claude/settings.json";
    settings.text = JsonSettings(names, "permissions", "deny");
  } else if (client == "gemini-cli") {
    settings.file = "~/.gemini/settings.json";
    settings.text = JsonSettings(names, "tools", "exclude");
  } else if (client == "opencode") {
    settings.file = "~/.config/opencode/opencode.json";
    settings.text = OpencodeSettings(names);
  } else {
    settings.file = "~/.codex/config.toml";
    settings.text = CodexSettings(names, settings.notes);
  }
  return settings;
}

}  // namespace secateur::cli
