#include "cli/audit/baseline.h"

#include <algorithm>
#include <map>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::audit {

absl::StatusOr<Comparison> Compare(std::string_view baseline, std::span<const SourceCost> sources) {
  json::Document document;
  const json::Value root = document.Parse(WithoutByteOrderMark(baseline));
  if (!root["totalTokens"].Int() || !root["tools"].IsArray()) {
    return Invalid("is not what `secateur tools audit --json` prints, in UTF-8");
  }
  std::map<std::string, Growth> sizes;
  for (const json::Value tool : root["tools"].Elements()) {
    sizes[tool["name"].String()].before += tool["tokens"].Int().value_or(0);
  }
  for (const json::Value skill : root["skills"].Elements()) {
    sizes["skill " + skill["name"].String()].before += skill["alwaysOnTokens"].Int().value_or(0);
  }
  for (const SourceCost& source : sources) {
    for (const ToolCost& cost : source.tools) sizes[cost.tool->name].after += cost.tokens;
    for (const SkillCost& skill : source.skills) {
      sizes["skill " + skill.name].after += skill.always_on_tokens;
    }
  }
  Comparison comparison{.total_before = *root["totalTokens"].Int()};
  for (const auto& [name, size] : sizes) {
    if (size.before != size.after) comparison.changes.push_back({name, size.before, size.after});
  }
  std::ranges::stable_sort(comparison.changes, {},
                           [](const Growth& each) { return each.before - each.after; });
  return comparison;
}

}  // namespace secateur::audit
