#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/audit/source.h"

// Token counts are o200k.
namespace secateur::audit {

// A tool is mostly shape when its schema is more than this many times its description.
inline constexpr int64_t kLopsidedRatio = 10;
// A description of more tokens reads like documentation, and would cost nothing in a skill.
inline constexpr int64_t kLongDescription = 250;

struct ToolCost {
  // Into the source.
  const Tool* tool = nullptr;
  int64_t tokens = 0;
  int64_t name_tokens = 0;
  int64_t description_tokens = 0;
  int64_t schema_tokens = 0;
  // Expensive on purpose: it is neither flagged nor rewritten.
  bool kept = false;
  bool lopsided = false;
  bool long_description = false;
  // What each rewrite would recover, and the definition after all, if they change it.
  int64_t schemas_tokens = 0;
  // Part of `schemas_tokens`.
  int64_t unused_definition_tokens = 0;
  int64_t enums_tokens = 0;
  int64_t patterns_tokens = 0;
  std::optional<std::string> compacted;
};

struct SkillCost {
  std::string name;
  int64_t always_on_tokens = 0;
  int64_t on_demand_tokens = 0;
};

struct RepeatedPattern {
  // As JSON.
  std::string pattern;
  int64_t count = 0;
  int64_t tools = 0;
  // Of all its appearances.
  int64_t tokens = 0;
};

struct SourceCost {
  std::string name;
  // Each is dearest first.
  std::vector<ToolCost> tools;
  std::vector<SkillCost> skills;
  std::vector<RepeatedPattern> patterns;
  // By the provider's own count, if it was asked.
  std::optional<int64_t> model_tokens;

  int64_t Sum(int64_t ToolCost::* part) const;
  int64_t Sum(int64_t SkillCost::* part) const;
  // Of the dearest `count` tools.
  int64_t Top(size_t count) const;
  int64_t DeferredTokens() const;
  // The tools, and what is always on of the skills.
  int64_t Total() const;
};

// `keep` has names and globs. The result borrows `source`.
SourceCost Measure(const Source& source, const std::vector<std::string>& keep);

}  // namespace secateur::audit
