#include "cli/audit/measure.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "common/base/text.h"
#include "common/schema/compact.h"
#include "common/tokens/tokenizer.h"

namespace secateur::audit {
namespace {

int64_t Count(std::string_view text) { return tokens::O200k().Count(text); }

void MeasureRewrites(ToolCost& cost) {
  const Tool& tool = *cost.tool;
  schema::Rewrites rewrites{.constrained = tool.constrained,
                            .strict_if_simple = tool.strict_if_simple};
  // Each rewrite's share is what it adds to those before it, so that the shares add up.
  int64_t left = cost.tokens;
  const auto add = [&](bool& rewrite) -> int64_t {
    rewrite = true;
    std::optional<std::string> compacted = schema::Compact(tool.definition, rewrites);
    if (!compacted || compacted == cost.compacted) return 0;
    const int64_t before = std::exchange(left, Count(*compacted));
    cost.compacted = std::move(compacted);
    return before - left;
  };
  cost.schemas_tokens = add(rewrites.schemas);
  if (cost.compacted) {
    const auto used = schema::WithoutUnusedDefinitions(tool.definition, *cost.compacted);
    if (used) cost.unused_definition_tokens = cost.tokens - Count(*used);
  }
  cost.enums_tokens = add(rewrites.enums);
  cost.patterns_tokens = add(rewrites.patterns);
}

ToolCost MeasureTool(const Tool& tool, bool kept) {
  ToolCost cost{.tool = &tool,
                .tokens = Count(tool.definition),
                .name_tokens = Count(tool.name),
                .description_tokens = Count(tool.description),
                .schema_tokens = Count(tool.schema),
                .kept = kept};
  if (kept) return cost;
  cost.lopsided = cost.schema_tokens > kLopsidedRatio * cost.description_tokens;
  cost.long_description = cost.description_tokens > kLongDescription;
  MeasureRewrites(cost);
  return cost;
}

std::vector<RepeatedPattern> RepeatedPatterns(const Source& source) {
  std::map<std::string, RepeatedPattern> by_text;
  for (const Tool& tool : source.tools) {
    if (tool.schema.find(R"("pattern")") == std::string::npos) continue;
    std::set<std::string> seen;
    for (const std::string& pattern : schema::Patterns(tool.definition)) {
      ++by_text[pattern].count;
      by_text[pattern].tools += seen.insert(pattern).second ? 1 : 0;
    }
  }
  std::vector<RepeatedPattern> repeated;
  for (const auto& [text, each] : by_text) {
    if (each.count < 2) continue;
    repeated.push_back({text, each.count, each.tools, each.count * Count(R"("pattern":)" + text)});
  }
  std::ranges::stable_sort(repeated, std::greater(), &RepeatedPattern::tokens);
  return repeated;
}

}  // namespace

int64_t SourceCost::Sum(int64_t ToolCost::* part) const {
  int64_t sum = 0;
  for (const ToolCost& tool : tools) sum += tool.*part;
  return sum;
}

int64_t SourceCost::Sum(int64_t SkillCost::* part) const {
  int64_t sum = 0;
  for (const SkillCost& skill : skills) sum += skill.*part;
  return sum;
}

int64_t SourceCost::Top(size_t count) const {
  int64_t sum = 0;
  for (size_t i = 0; i < std::min(count, tools.size()); ++i) sum += tools[i].tokens;
  return sum;
}

int64_t SourceCost::DeferredTokens() const {
  int64_t sum = 0;
  for (const ToolCost& cost : tools) sum += cost.tool->deferred ? cost.tokens : 0;
  return sum;
}

int64_t SourceCost::Total() const {
  return Sum(&ToolCost::tokens) + Sum(&SkillCost::always_on_tokens);
}

SourceCost Measure(const Source& source, const std::vector<std::string>& keep) {
  SourceCost cost{.name = source.name, .patterns = RepeatedPatterns(source)};
  for (const Tool& tool : source.tools) {
    cost.tools.push_back(MeasureTool(tool, AnyGlobMatches(keep, tool.name)));
  }
  for (const Skill& skill : source.skills) {
    cost.skills.push_back({skill.name, Count(skill.advertisement), Count(skill.body)});
  }
  std::ranges::stable_sort(cost.tools, std::greater(), &ToolCost::tokens);
  std::ranges::stable_sort(cost.skills, std::greater(), &SkillCost::always_on_tokens);
  return cost;
}

}  // namespace secateur::audit
