#include <algorithm>

#include <boost/json/serialize.hpp>

#include "cli/audit/report.h"

namespace secateur::audit {
namespace {

using boost::json::array;
using boost::json::object;

object JsonOf(const SourceCost& source) {
  const int64_t total = source.Sum(&ToolCost::tokens);
  array patterns;
  for (const RepeatedPattern& each : source.patterns) {
    patterns.push_back(object{{"pattern", json::Document().Parse(each.pattern).String()},
                              {"count", each.count},
                              {"tools", each.tools},
                              {"tokens", each.tokens}});
  }
  object json = {
      {"name", source.name},
      {"totalTokens", source.Total()},
      {"toolCount", source.tools.size()},
      {"averageTokens", source.tools.empty() ? 0 : total / std::ssize(source.tools)},
      {"descriptionTokens", source.Sum(&ToolCost::description_tokens)},
      {"schemaTokens", source.Sum(&ToolCost::schema_tokens)},
      {"top2Tokens", source.Top(2)},
      {"top5Tokens", source.Top(5)},
      {"deferredTokens", source.DeferredTokens()},
      {"schemasRecover", source.Sum(&ToolCost::schemas_tokens)},
      {"unusedDefinitionTokens", source.Sum(&ToolCost::unused_definition_tokens)},
      {"enumsRecover", source.Sum(&ToolCost::enums_tokens)},
      {"patternsRecover", source.Sum(&ToolCost::patterns_tokens)},
      {"repeatedPatterns", std::move(patterns)},
      {"alwaysOnTokens", source.Sum(&SkillCost::always_on_tokens)},
      {"onDemandTokens", source.Sum(&SkillCost::on_demand_tokens)},
  };
  if (source.model_tokens) json["modelTokens"] = *source.model_tokens;
  return json;
}

object JsonOf(const ToolCost& cost, const std::string& source, bool diff) {
  object json = {
      {"name", cost.tool->name},
      {"source", source},
      {"tokens", cost.tokens},
      {"nameTokens", cost.name_tokens},
      {"descriptionTokens", cost.description_tokens},
      {"schemaTokens", cost.schema_tokens},
      {"flagged", cost.lopsided},
      {"longDescription", cost.long_description},
      {"kept", cost.kept},
      {"deferred", cost.tool->deferred},
      {"schemasRecover", cost.schemas_tokens},
      {"unusedDefinitionTokens", cost.unused_definition_tokens},
      {"enumsRecover", cost.enums_tokens},
      {"patternsRecover", cost.patterns_tokens},
  };
  if (diff && cost.compacted) json["compacted"] = *cost.compacted;
  return json;
}

object JsonOf(const Comparison& baseline) {
  array changes;
  for (const Growth& each : baseline.changes) {
    changes.push_back(object{{"name", each.name}, {"before", each.before}, {"after", each.after}});
  }
  return {{"totalTokens", baseline.total_before}, {"changes", std::move(changes)}};
}

}  // namespace

std::string Report::Json() const {
  array source_list;
  array skill_list;
  std::vector<std::pair<const ToolCost*, const SourceCost*>> all;
  for (const SourceCost& source : sources) {
    source_list.push_back(JsonOf(source));
    for (const ToolCost& cost : source.tools) all.emplace_back(&cost, &source);
    for (const SkillCost& skill : source.skills) {
      skill_list.push_back(object{{"name", skill.name},
                                  {"source", source.name},
                                  {"alwaysOnTokens", skill.always_on_tokens},
                                  {"onDemandTokens", skill.on_demand_tokens}});
    }
  }
  std::ranges::stable_sort(all, {}, [](const auto& each) { return -each.first->tokens; });
  array tool_list;
  for (const auto& [cost, source] : all) tool_list.push_back(JsonOf(*cost, source->name, diff));
  object json = {{"tokenizer", "o200k"},
                 {"totalTokens", Total()},
                 {"tools", std::move(tool_list)},
                 {"skills", std::move(skill_list)},
                 {"sources", std::move(source_list)}};
  if (!model.empty()) json["model"] = model;
  if (baseline) json["baseline"] = JsonOf(*baseline);
  return boost::json::serialize(json);
}

}  // namespace secateur::audit
