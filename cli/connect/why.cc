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

namespace secateur::connect {
namespace {

// Whether some client of `list` has no enforced list that keeps the tool.
bool Prevails(const v1::ToolList& list, const rules::ToolId& tool, const v1::AgentState& state) {
  return std::ranges::any_of(rules::ClientNames(), [&](const std::string& client) {
    const rules::Scope scope{.client = client};
    return rules::Applies(list, scope) &&
           rules::Judge(state.lists(), scope).Of(tool).action != rules::Action::kKeep;
  });
}

std::optional<Mention> FindMention(const v1::ToolList& list, const rules::ToolId& tool) {
  for (const auto& [field, entries] : {std::pair{"keep", &list.keep()},
                                       {"remove", &list.remove()},
                                       {"compact", &list.compact().enums()},
                                       {"compact", &list.compact().patterns()}}) {
    for (const std::string& entry : *entries) {
      if (!rules::Matches(entry, tool)) continue;
      return Mention{list.name(),
                     list.revision(),
                     field,
                     entry,
                     {list.clients().begin(), list.clients().end()},
                     rules::IsObserved(list)};
    }
  }
  return std::nullopt;
}

void AddOrigin(const std::string& tool, const v1::AgentState& state, Mention& mention) {
  const bool is_local = mention.revision == 0;
  if (is_local) mention.author = state.config_file();
  for (const v1::ListOrigin& origin : state.origins()) {
    if (origin.name() != mention.list || origin.revision() != mention.revision) continue;
    mention.author = origin.author();
    mention.time = ledger::FormatInstant(absl::FromUnixSeconds(origin.create_time().seconds()));
  }
  if (!mention.in_effect || mention.field == "keep") return;
  mention.remedy =
      is_local ? fmt::format("add it to `keep` of the tool-prune plugin in {}", state.config_file())
               : fmt::format("secateur lists set {} --also-keep {}", mention.list, ShellWord(tool));
}

std::string Sentence(const Mention& mention) {
  const char* verb = mention.field == "keep"     ? "keeps"
                     : mention.field == "remove" ? "removes"
                                                 : "compacts";
  std::string text = fmt::format("List {} {} `{}`", mention.list, verb, mention.entry);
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
      offered.push_back({full, definition["name"] ? definition["name"].String() : full,
                         definition["defer_loading"].IsTrue()});
      ++name;
    }
  }
  return offered;
}

Explanation Explain(const std::string& tool, const v1::AgentState& state,
                    const std::vector<Offered>& offered) {
  Explanation explanation{tool, "untouched"};
  auto known = std::ranges::find(offered, tool, &Offered::name);
  if (known == offered.end()) known = std::ranges::find(offered, tool, &Offered::bare);
  explanation.deferred = known != offered.end() && known->deferred;
  if (known == offered.end()) {
    explanation.unseen = !offered.empty();
    std::vector<std::string> names;
    for (const Offered& other : offered) names.push_back(other.name);
    explanation.nearest = Nearest(tool, names).value_or("");
  }
  const rules::ToolId name = known == offered.end() ? rules::ToolId(tool)
                             : known->bare == known->name
                                 ? rules::ToolId(known->name)
                                 : rules::ToolId::GuessFromFullName(known->name);
  for (const v1::ToolList& list : state.lists()) {
    std::optional<Mention> mention = FindMention(list, name);
    if (!mention) continue;
    const bool keeps = mention->field == "keep";
    mention->in_effect = !mention->observed && state.halt() == v1::HALT_UNSPECIFIED &&
                         (keeps || (!explanation.deferred && Prevails(list, name, state)));
    if (mention->in_effect && !keeps && explanation.fate != "removed") {
      explanation.fate = mention->field == "remove" ? "removed" : "compacted";
    }
    AddOrigin(tool, state, *mention);
    explanation.mentions.push_back(*std::move(mention));
  }
  return explanation;
}

std::string AsText(const Explanation& explanation, const v1::AgentState& state) {
  const bool untouched = explanation.fate == "untouched";
  std::vector<std::string> lines{fmt::format("{} is {} on this host.", explanation.tool,
                                             untouched ? "not removed" : explanation.fate)};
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
  if (state.halt() != v1::HALT_UNSPECIFIED) {
    lines.push_back(fmt::format("  Every list is only observed for now. {}.", UndoHalt(state)));
  }
  const auto first = std::ranges::find_if(
      explanation.mentions, [](const Mention& mention) { return !mention.remedy.empty(); });
  if (first != explanation.mentions.end()) {
    lines.push_back("To get it back: " + first->remedy);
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
  return boost::json::serialize(boost::json::object{{"tool", explanation.tool},
                                                    {"fate", explanation.fate},
                                                    {"lists", std::move(lists)},
                                                    {"nearest", explanation.nearest}});
}

}  // namespace secateur::connect
