#include <algorithm>

#include <fmt/format.h>

#include "cli/audit/report.h"
#include "cli/output/table.h"
#include "common/base/numbers.h"
#include "common/base/text.h"

namespace secateur::audit {
namespace {

using cli::Table;

constexpr int64_t kBarWidth = 20;
constexpr size_t kPatternsShown = 5;

std::string Share(int64_t part, int64_t whole) {
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) /
                                    static_cast<double>(std::max<int64_t>(whole, 1)));
}

std::string Signed(int64_t change) { return (change > 0 ? "+" : "") + Thousands(change); }

std::string Ratio(const ToolCost& cost) {
  if (cost.schema_tokens == 0) return "";
  if (cost.description_tokens == 0) return "0:1";
  return fmt::format("1:{:.1f}", static_cast<double>(cost.schema_tokens) /
                                     static_cast<double>(cost.description_tokens));
}

std::string BarAndNotes(const ToolCost& cost, int64_t largest) {
  std::string text;
  for (int64_t i = 0; i * largest < cost.tokens * kBarWidth; ++i) text += "█";
  if (cost.kept) text += " kept on purpose";
  if (cost.tool->deferred) text += " deferred";
  if (cost.lopsided) text += fmt::format(" ! past 1:{}", kLopsidedRatio);
  if (cost.long_description) text += " ! long description";
  return text;
}

std::string ToolTable(const SourceCost& source) {
  Table table({{"TOOL"},
               {"TOKENS", Table::kNumber},
               {"NAME", Table::kNumber},
               {"DESCRIPTION", Table::kNumber},
               {"SCHEMA", Table::kNumber},
               {"RATIO", Table::kNumber},
               {""}});
  for (const ToolCost& cost : source.tools) {
    table.AddRow({cost.tool->name, Thousands(cost.tokens), Thousands(cost.name_tokens),
                  Thousands(cost.description_tokens), Thousands(cost.schema_tokens), Ratio(cost),
                  BarAndNotes(cost, source.tools.front().tokens)});
  }
  return table.Text("  ");
}

std::string Findings(const SourceCost& source, const std::string& model) {
  const int64_t total = source.Sum(&ToolCost::tokens);
  const auto count = [&](auto has) { return std::ranges::count_if(source.tools, has); };
  Table table({{""}, {""}});
  table.AddRow(
      {"average",
       Counted((total + std::ssize(source.tools) / 2) / std::ssize(source.tools), "token")});
  table.AddRow({"made of", fmt::format("{} description, {} schema",
                                       Share(source.Sum(&ToolCost::description_tokens), total),
                                       Share(source.Sum(&ToolCost::schema_tokens), total))});
  table.AddRow({"top 2, top 5", Share(source.Top(2), total) + ", " + Share(source.Top(5), total)});
  if (source.DeferredTokens() > 0) {
    table.AddRow({"deferred", Counted(source.DeferredTokens(), "token") + ", free until loaded"});
  }
  if (const int64_t tools = count(&ToolCost::lopsided); tools > 0) {
    table.AddRow({fmt::format("past 1:{}", kLopsidedRatio),
                  Counted(tools, "tool") + ": mostly schema, with little on when to use it"});
  }
  if (const int64_t tools = count(&ToolCost::long_description); tools > 0) {
    table.AddRow({"long description",
                  fmt::format("{} over {} tokens: move procedure and examples into a skill",
                              Counted(tools, "tool"), kLongDescription)});
  }
  for (size_t i = 0; i < std::min(source.patterns.size(), kPatternsShown); ++i) {
    const RepeatedPattern& each = source.patterns[i];
    table.AddRow({"repeated pattern",
                  fmt::format("{} times in {}, {}: {}", each.count, Counted(each.tools, "tool"),
                              Counted(each.tokens, "token"), each.pattern)});
  }
  for (const auto& [label, part] : {std::pair("compact schemas", &ToolCost::schemas_tokens),
                                    std::pair("compact enums", &ToolCost::enums_tokens),
                                    std::pair("compact patterns", &ToolCost::patterns_tokens)}) {
    table.AddRow(
        {label, fmt::format("recovers {} ({}) in {}", Counted(source.Sum(part), "token"),
                            Share(source.Sum(part), total), Counted(count(part), "tool"))});
  }
  if (const int64_t unused = source.Sum(&ToolCost::unused_definition_tokens); unused > 0) {
    table.AddRow({"unused definitions",
                  Counted(unused, "token") +
                      " of what schemas recovers; that providers bill them is unconfirmed"});
  }
  if (source.model_tokens) {
    table.AddRow({model, Counted(*source.model_tokens, "token") +
                             " by count_tokens, with the preamble that any tools bring"});
  }
  return table.Text("  ");
}

std::string SkillTable(const SourceCost& source) {
  Table table({{"SKILL"}, {"ALWAYS ON", Table::kNumber}, {"ON DEMAND", Table::kNumber}});
  for (const SkillCost& skill : source.skills) {
    table.AddRow(
        {skill.name, Thousands(skill.always_on_tokens), Thousands(skill.on_demand_tokens)});
  }
  return fmt::format("{}: {} always on and {} on demand in {}\n\n{}\n", Printable(source.name),
                     Counted(source.Sum(&SkillCost::always_on_tokens), "token"),
                     Thousands(source.Sum(&SkillCost::on_demand_tokens)),
                     Counted(std::ssize(source.skills), "skill"), table.Text("  "));
}

// The members in which two versions of a schema differ, each under its path.
void AppendDiff(json::Value before, json::Value after, const std::string& path, std::string& text) {
  if (before.Raw() == after.Raw()) return;
  const auto line = [&](char sign, json::Value member) {
    text += fmt::format("  {} {}: {}:{}\n", sign, Printable(path), Printable(member.Key().Raw()),
                        Printable(member.Raw()));
  };
  // A rewrite keeps the order of what it leaves, so one pass over both pairs them up.
  auto next = after.Items().begin();
  size_t index = 0;
  for (const json::Value item : before.Items()) {
    const bool more = next != std::default_sentinel;
    if (before.IsArray() || (more && (*next).Key().Raw() == item.Key().Raw())) {
      const std::string step = before.IsArray() ? std::to_string(index++) : item.Key().String();
      AppendDiff(item, *next, path + "/" + step, text);
      ++next;
      continue;
    }
    line('-', item);
    for (const char* key : {"type", "enum"}) {
      if (!item.Key().Is("anyOf") || before[key] || !after[key]) continue;
      line('+', after[key]);
      ++next;
    }
  }
}

std::string Diff(const SourceCost& source) {
  std::string text;
  json::Document before;
  json::Document after;
  for (const ToolCost& cost : source.tools) {
    if (!cost.compacted) continue;
    AppendDiff(before.Parse(cost.tool->definition)["input_schema"],
               after.Parse(*cost.compacted)["input_schema"], cost.tool->name, text);
  }
  return text.empty() ? text : text + "\n";
}

std::string GrowthTable(const Comparison& baseline, int64_t total) {
  Table table({{""}, {"", Table::kNumber}, {""}});
  for (const Growth& each : baseline.changes) {
    const std::string how = fmt::format("{} to {}", Thousands(each.before), Thousands(each.after));
    table.AddRow({each.name, Signed(each.after - each.before),
                  each.before == 0  ? "new"
                  : each.after == 0 ? "gone"
                                    : how});
  }
  return fmt::format("Since the baseline: {} tokens\n{}\n", Signed(total - baseline.total_before),
                     table.Text("  "));
}

}  // namespace

int64_t Report::Total() const {
  int64_t total = 0;
  for (const SourceCost& source : sources) total += source.Total();
  return total;
}

std::string Report::Text() const {
  std::string text;
  for (const SourceCost& source : sources) {
    if (!source.skills.empty()) {
      text += SkillTable(source);
      continue;
    }
    text +=
        fmt::format("{}: {} in {}\n\n", Printable(source.name), Counted(source.Total(), "token"),
                    Counted(std::ssize(source.tools), "tool"));
    if (source.tools.empty()) continue;
    text += ToolTable(source) + "\n" + Findings(source, model) + "\n";
    if (diff) text += Diff(source);
  }
  if (baseline) text += GrowthTable(*baseline, Total());
  return text +
         fmt::format("Total: {}, counted with OpenAI's tokenizer o200k. Claude counts more{}.\n",
                     Counted(Total(), "token"),
                     model.empty() ? "; --count-with MODEL asks Anthropic" : "");
}

}  // namespace secateur::audit
