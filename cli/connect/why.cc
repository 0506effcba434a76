#include "cli/connect/why.h"

#include <algorithm>

#include <boost/json/serialize.hpp>

#include "cli/connect/doctor.h"
#include "common/base/shell.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/json/document.h"
#include "common/ledger/times.h"
#include "common/rules/judge.h"
#include "common/rules/lists.h"
#include "common/rules/overrides.h"

namespace secateur::connect {
namespace {

using rules::Action;

struct Field {
  const char* name;
  const char* verb;
  Action action;
};
constexpr Field kKeep{"keep", "keeps", Action::kKeep};
constexpr Field kRemove{"remove", "removes", Action::kRemove};
constexpr Field kDefer{"defer", "defers", Action::kDefer};
constexpr Field kCompact{"compact", "compacts", Action::kCompact};

const Field& FieldNamed(std::string_view name) {
  for (const Field* field : {&kKeep, &kRemove, &kDefer}) {
    if (name == field->name) return *field;
  }
  return kCompact;
}

// One for each client and path that `asked` leaves open. They point into `state`.
std::vector<rules::Scope> Scopes(const rules::Scope& asked, const v1::AgentState& state) {
  std::vector<std::string_view> clients(rules::ClientNames().begin(), rules::ClientNames().end());
  if (asked.client) clients = {*asked.client};
  // The first stands for every path that no list names.
  std::vector<std::string_view> paths{asked.path.value_or("/")};
  for (const v1::ToolList& list : state.lists()) {
    if (!asked.path) paths.insert(paths.end(), list.paths().begin(), list.paths().end());
  }
  std::vector<rules::Scope> scopes;
  for (const std::string_view client : clients) {
    for (const std::string_view path : paths) scopes.push_back({.client = client, .path = path});
  }
  return scopes;
}

std::optional<Mention> FindMention(const v1::ToolList& list, const rules::ToolId& tool) {
  for (const auto& [field, entries] : {std::pair{&kKeep, &list.keep()},
                                       {&kRemove, &list.remove()},
                                       {&kDefer, &list.defer()},
                                       {&kCompact, &list.compact().enums()},
                                       {&kCompact, &list.compact().patterns()},
                                       {&kCompact, &list.compact().schemas()}}) {
    for (const std::string& entry : *entries) {
      if (!rules::Matches(entry, tool)) continue;
      return Mention{list.name(),
                     list.revision(),
                     field->name,
                     entry,
                     {list.clients().begin(), list.clients().end()},
                     rules::IsObserved(list)};
    }
  }
  return std::nullopt;
}

void AddOrigin(const std::string& tool, const v1::AgentState& state, Mention& mention) {
  const bool is_local = mention.revision == 0;
  if (is_local) {
    mention.author = mention.list == rules::kKeepsList ? "`secateur keep`" : state.config_file();
  }
  for (const v1::ListOrigin& origin : state.origins()) {
    if (origin.name() != mention.list || origin.revision() != mention.revision) continue;
    mention.author = origin.author();
    mention.time = ledger::FormatInstant(absl::FromUnixSeconds(origin.create_time().seconds()));
  }
  if (!mention.in_effect || mention.field == "keep") return;
  mention.remedy =
      is_local ? fmt::format("add it to `keep` in {}", state.config_file())
               : fmt::format("secateur lists set {} --also-keep {}", mention.list, ShellWord(tool));
}

std::string Sentence(const Mention& mention) {
  std::string text =
      fmt::format("List {} {} `{}`", mention.list, FieldNamed(mention.field).verb, mention.entry);
  if (!mention.clients.empty()) text += " for " + Join(mention.clients);
  if (mention.observed) text += ", in observe mode only";
  if (mention.revision == 0) return fmt::format("{} (from {}).", text, mention.author);
  return fmt::format("{} (revision {}, set by {} at {}).", text, mention.revision, mention.author,
                     mention.time);
}

}  // namespace

absl::StatusOr<std::vector<Offered>> ReadOffered(const std::string& manifests) {
  json::Document document;
  const json::Value all = document.Parse(manifests)["manifests"];
  if (!all.IsArray()) return Invalid("the agent's list of offered tools cannot be read");
  std::vector<Offered> offered;
  for (const json::Value manifest : all.Elements()) {
    auto name = manifest["names"].Elements().begin();
    for (const json::Value definition : manifest["tools"].Elements()) {
      if (name == std::default_sentinel) break;
      const std::string full = (*name).String();
      const std::string own = definition["name"] ? definition["name"].String() : full;
      const bool in_namespace = full.ends_with("__" + own);
      offered.push_back({in_namespace
                             ? rules::ToolId(full.substr(0, full.size() - own.size() - 2), own)
                             : rules::ToolId(full),
                         definition["defer_loading"].IsTrue()});
      ++name;
    }
  }
  return offered;
}

Explanation Explain(const std::string& tool, const v1::AgentState& state,
                    const std::vector<Offered>& offered, const rules::Scope& scope) {
  Explanation explanation{tool};
  auto known = std::ranges::find_if(offered, [&](const Offered& o) { return o.id.full() == tool; });
  if (known == offered.end()) {
    known = std::ranges::find_if(offered, [&](const Offered& o) { return o.id.name() == tool; });
  }
  explanation.deferred = known != offered.end() && known->deferred;
  if (known == offered.end()) {
    explanation.unseen = !offered.empty();
    std::vector<std::string> names;
    for (const Offered& other : offered) names.push_back(other.id.full());
    explanation.nearest = Nearest(tool, names).value_or("");
  }
  const rules::ToolId id = known == offered.end() ? rules::ToolId(tool) : known->id;

  std::vector<std::pair<rules::Scope, Action>> judged;
  for (const rules::Scope& each : Scopes(scope, state)) {
    if (state.halt() != v1::HALT_UNSPECIFIED) break;
    const rules::Verdict verdict = rules::Judge(state.lists(), each).Of(id);
    judged.emplace_back(each, explanation.deferred ? Action::kKeep : verdict.action);
    explanation.action = std::max(explanation.action, judged.back().second);
    explanation.reason = std::max(explanation.reason, verdict.reason);
  }
  for (const v1::ToolList& list : state.lists()) {
    std::optional<Mention> mention = FindMention(list, id);
    if (!mention || !rules::Applies(list, scope)) continue;
    mention->in_effect = !mention->observed && std::ranges::any_of(judged, [&](const auto& one) {
      return rules::Applies(list, one.first) && one.second == FieldNamed(mention->field).action;
    });
    AddOrigin(tool, state, *mention);
    explanation.mentions.push_back(*std::move(mention));
  }
  return explanation;
}

std::string AsText(const Explanation& explanation, const v1::AgentState& state) {
  std::vector<std::string> lines{fmt::format(
      "{} is {} on this host.", explanation.tool,
      explanation.action == Action::kKeep ? "not removed" : rules::PastTense(explanation.action))};
  for (const Mention& mention : explanation.mentions) lines.push_back("  " + Sentence(mention));
  if (explanation.mentions.empty()) lines.emplace_back("  No list names it.");
  if (!explanation.nearest.empty()) {
    lines.push_back(
        fmt::format("  No recent request has offered it; did you mean {}?", explanation.nearest));
  } else if (explanation.unseen) {
    lines.emplace_back(
        "  No recent request has offered it. If the client loads it on demand, it still can.");
  } else if (explanation.deferred) {
    lines.emplace_back("  The client loads it on demand, so it costs nothing and is left alone.");
  }
  if (explanation.action == Action::kDefer) {
    lines.emplace_back(
        "  The model sees one line about it, and loads it when it needs it. A conversation that "
        "began with no way to load tools gets its full definition. `secateur events` shows each "
        "load.");
  } else if (explanation.reason == rules::Reason::kLoadsTools) {
    lines.emplace_back("  The client finds other tools through it, so no list can take it away.");
  } else if (explanation.reason == rules::Reason::kNeverDeferred) {
    lines.emplace_back("  The model must always see it, so it is never deferred.");
  }
  if (state.halt() != v1::HALT_UNSPECIFIED) {
    lines.push_back(fmt::format("  Every list is only observed for now. {}.", UndoHalt(state)));
  }
  const auto first = std::ranges::find_if(
      explanation.mentions, [](const Mention& mention) { return !mention.remedy.empty(); });
  if (first != explanation.mentions.end()) {
    lines.push_back(fmt::format("To get it back on this host: secateur keep {} --for 7d",
                                ShellWord(explanation.tool)));
    lines.push_back(fmt::format("For good{}: {}", first->revision == 0 ? "" : ", on every host",
                                first->remedy));
    lines.emplace_back("To get every tool back on this host: secateur halt --local");
    lines.emplace_back("Then start a new conversation: a running one keeps its tools.");
  } else if (!state.clients().empty()) {
    lines.emplace_back(
        "A conversation keeps the tools that it began with, so an older one may lack it.");
  }
  std::string text;
  for (const std::string& line : lines) text += Printable(line) + "\n";
  return text;
}

std::string AsJson(const Explanation& explanation) {
  boost::json::array lists;
  for (const Mention& mention : explanation.mentions) {
    lists.push_back(boost::json::object{
        {"list", mention.list},
        {"revision", mention.revision},
        {"field", mention.field},
        {"entry", mention.entry},
        {"clients", boost::json::array(mention.clients.begin(), mention.clients.end())},
        {"observed", mention.observed},
        {"inEffect", mention.in_effect},
        {"author", mention.author},
        {"time", mention.time},
        {"remedy", mention.remedy}});
  }
  return boost::json::serialize(boost::json::object{
      {"tool", explanation.tool},
      {"fate",
       explanation.action == Action::kKeep ? "untouched" : rules::PastTense(explanation.action)},
      {"lists", std::move(lists)},
      {"nearest", explanation.nearest}});
}

}  // namespace secateur::connect
