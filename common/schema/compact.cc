#include "common/schema/compact.h"

#include <algorithm>
#include <array>
#include <set>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "common/json/edits.h"
#include "common/schema/definition.h"
#include "common/schema/redundancy.h"
#include "common/schema/survey.h"

namespace secateur::schema {
namespace {

// Past this, OpenAI's strict mode limits the total length of an enum's values.
constexpr size_t kMaxConstrainedEnumValues = 250;

bool IsOfType(json::Value scalar, json::Value type) {
  const std::string_view text = scalar.Raw();
  if (scalar.IsString()) return type.Is("string");
  if (scalar.IsNull()) return type.Is("null");
  if (text == "true" || text == "false") return type.Is("boolean");
  return type.Is("number") ||
         (type.Is("integer") && text.find_first_of(".eE") == std::string_view::npos);
}

// The same for two scalars that a validator could take to be equal.
std::string Identity(json::Value scalar) {
  if (scalar.IsString()) return '"' + scalar.String();
  double number = 0;
  const std::string text(scalar.Raw());
  return absl::SimpleAtod(text, &number) ? fmt::format("{}", number + 0.0) : text;
}

// The members that can stand in the place of the schema's `anyOf`, if any can.
std::optional<std::string> AsEnum(json::Value schema, const Survey& survey, bool strings_only) {
  const json::Value branches = schema.Only("anyOf");
  if (branches.Elements().empty() || schema["enum"] || schema["nullable"]) return std::nullopt;
  const json::Value type = (*branches.Elements().begin())["type"];
  std::set<std::string> seen;
  std::string values;
  for (const json::Value branch : branches.Elements()) {
    const json::Value constant = branch["const"];
    const bool bare = constant && !constant.IsObject() && !constant.IsArray() &&
                      branch.Size() == (type ? 2 : 1) && branch["type"].Raw() == type.Raw();
    if (!bare || (type && !IsOfType(constant, type)) || (strings_only && !constant.IsString()) ||
        survey.IsReferenced(branch) || !seen.insert(Identity(constant)).second) {
      return std::nullopt;
    }
    values.append(values.empty() ? "" : ",").append(constant.Raw());
  }
  if (!type || schema["type"]) return fmt::format(R"("enum":[{}])", values);
  return fmt::format(R"("type":{},"enum":[{}])", type.Raw(), values);
}

size_t CountChoices(const Survey& survey) {
  size_t count = 0;
  for (const json::Value schema : survey.schemas()) {
    count += schema["enum"].Size() + (schema["const"] ? 1 : 0);
  }
  return count;
}

std::optional<std::string> RewriteEnumsAndPatterns(std::string_view definition,
                                                   const Rewrites& rewrites) {
  if (!rewrites.enums && !rewrites.patterns) return std::nullopt;
  json::Document document;
  const Definition tool(document.Parse(definition));
  const Survey survey(tool.parameters);
  if (!survey.complete()) return std::nullopt;

  const bool constrained = rewrites.constrained || tool.strict;
  const bool enums =
      rewrites.enums && (!constrained || CountChoices(survey) <= kMaxConstrainedEnumValues);
  json::Edits edits(definition);
  for (const json::Value schema : survey.schemas()) {
    if (auto members = enums ? AsEnum(schema, survey, tool.maybe_openapi) : std::nullopt) {
      edits.Replace(json::ItemSpan(schema, schema["anyOf"]), *std::move(members));
    }
    const json::Value pattern = schema.Only("pattern");
    if (rewrites.patterns && !constrained && pattern.IsString() && !survey.IsTested(schema)) {
      edits.Erase(schema, std::array{pattern});
    }
  }
  std::string result = edits.Apply();
  if (result.size() >= definition.size()) return std::nullopt;
  return result;
}

}  // namespace

std::optional<std::string> Compact(std::string_view definition, const Rewrites& rewrites) {
  if (rewrites.version < 1 || rewrites.version > kCompactVersion) return std::nullopt;
  std::optional<std::string> lean;
  if (rewrites.schemas && rewrites.version >= 2 && !rewrites.strict_if_simple) {
    lean = WithoutRedundancy(definition, rewrites.constrained);
  }
  if (auto shorter = RewriteEnumsAndPatterns(lean ? *lean : definition, rewrites)) return shorter;
  return lean;
}

std::optional<std::string> WithoutUnusedDefinitions(std::string_view definition,
                                                    std::string_view compacted) {
  std::optional<std::string> used = WithUsedDefinitionsOnly(definition);
  return used && !WithUsedDefinitionsOnly(compacted) ? used : std::nullopt;
}

std::vector<std::string> Patterns(std::string_view definition) {
  json::Document document;
  const Survey survey(Definition(document.Parse(definition)).parameters);
  std::vector<std::string> patterns;
  for (const json::Value schema : survey.schemas()) {
    if (schema["pattern"].IsString()) patterns.emplace_back(schema["pattern"].Raw());
  }
  return patterns;
}

}  // namespace secateur::schema
