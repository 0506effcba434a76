#include "common/schema/redundancy.h"

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include <absl/strings/ascii.h>

#include "common/json/edits.h"
#include "common/schema/definition.h"
#include "common/schema/references.h"

namespace secateur::schema {
namespace {

using Subschema = References::Subschema;

// Keywords, and the value that each has when it is left out. `properties: {}` and `items: {}` are
// not here: some providers refuse an object or an array without them.
constexpr std::pair<std::string_view, std::string_view> kDefaults[] = {
    {"minLength", "0"},       {"minItems", "0"},       {"minProperties", "0"},
    {"uniqueItems", "false"}, {"deprecated", "false"}, {"readOnly", "false"},
    {"writeOnly", "false"},   {"nullable", "false"},   {"description", R"("")"},
};

// The drafts that agree on all keywords but those of kDraftKeywords.
constexpr std::string_view kDrafts[] = {
    "://json-schema.org/draft-07/schema",
    "://json-schema.org/draft/2019-09/schema",
    "://json-schema.org/draft/2020-12/schema",
};

constexpr std::string_view kDraftKeywords[] = {
    "$anchor",
    "$dynamicAnchor",
    "$recursiveAnchor",
    "$vocabulary",
    "additionalItems",
    "prefixItems",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "maxContains",
    "minContains",
    "unevaluatedItems",
    "unevaluatedProperties",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
};

// Draft 7 ignores whatever stands beside `$ref`, which makes no difference for these.
constexpr std::string_view kInertKeywords[] = {
    "$ref",  "$schema",     "$comment", "$defs",    "definitions",
    "title", "description", "default",  "examples", "deprecated",
};

bool IsAmong(json::Value key, std::span<const std::string_view> keywords) {
  return std::ranges::any_of(keywords, [&](std::string_view each) { return key.Is(each); });
}

bool IsKnownDraft(json::Value declared) {
  std::string uri = declared.String();
  if (uri.ends_with('#')) uri.pop_back();
  return std::ranges::any_of(kDrafts, [&](std::string_view draft) {
    return uri == std::string("http").append(draft) || uri == std::string("https").append(draft);
  });
}

bool DependsOnDraft(const Subschema& schema) {
  const bool refers = static_cast<bool>(schema.value["$ref"]);
  for (const json::Value member : schema.value.Members()) {
    const json::Value key = member.Key();
    if (IsAmong(key, kDraftKeywords) || (refers && !IsAmong(key, kInertKeywords)) ||
        (key.Is("items") && member.IsArray()) || (key.Is("$schema") && !IsKnownDraft(member)) ||
        (key.Is("$id") && member.String().starts_with('#'))) {
      return true;
    }
  }
  return false;
}

// "User Id", "userId" and "user_id" give the same.
std::string Letters(std::string name) {
  std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  absl::AsciiStrToLower(&name);
  return name;
}

// Python's MCP servers call the schema of the tool `add` "addArguments", and a client then puts
// the server's name in front of the tool's.
bool RepeatsToolName(const std::string& title, const std::string& tool) {
  const size_t separator = tool.rfind("__");
  const std::string own = Letters(separator == std::string::npos ? tool : tool.substr(separator));
  return title == Letters(tool) || title == own || title == own + "arguments";
}

bool IsEmpty(json::Value value) {
  return (value.IsObject() || value.IsArray()) && value.Items().empty();
}

// Decides which keywords of one tool's schema add nothing.
class Redundancy {
 public:
  Redundancy(const Definition& tool, const References& references, bool constrained)
      : tool_(tool),
        constrained_(constrained || tool.strict),
        draft_matters_(std::ranges::any_of(references.used(), DependsOnDraft)),
        tracks_evaluated_(std::ranges::any_of(references.used(), [](const Subschema& each) {
          return static_cast<bool>(each.value["unevaluatedProperties"]);
        })) {}

  bool Covers(const Subschema& schema, json::Value member) const {
    const json::Value key = member.Key();
    if (key.Is("$comment")) return true;
    if (key.Is("$schema")) return !draft_matters_;
    if (key.Is("title")) return member.IsString() && RepeatsName(schema, Letters(member.String()));
    // A provider that constrains the output has defaults of its own, and requires some keywords.
    return !constrained_ && StatesDefault(member);
  }

 private:
  bool RepeatsName(const Subschema& schema, const std::string& title) const {
    if (schema.value == tool_.parameters) return RepeatsToolName(title, tool_.name.String());
    return schema.name && title == Letters(schema.name.String());
  }

  bool StatesDefault(json::Value member) const {
    const json::Value key = member.Key();
    const bool accepts_all = member.IsTrue() || (member.IsObject() && IsEmpty(member));
    if (key.Is("additionalProperties")) return accepts_all && !tracks_evaluated_;
    if (key.Is("propertyNames")) {
      return accepts_all || (member["type"].Is("string") && member.Size() == 1);
    }
    if (key.Is("required") || key.Is("examples")) return IsEmpty(member);
    return std::ranges::any_of(kDefaults, [&](const auto& each) {
      return key.Is(each.first) && member.Raw() == each.second;
    });
  }

  const Definition& tool_;
  bool constrained_;
  bool draft_matters_;
  // `unevaluatedProperties` passes over the properties that `additionalProperties: true` has seen.
  bool tracks_evaluated_;
};

// Takes out unused definitions, and the keywords that `redundancy` covers if there is one.
std::optional<std::string> Rewritten(std::string_view definition, const References& references,
                                     const Redundancy* redundancy) {
  if (!references.resolved()) return std::nullopt;
  json::Edits edits(definition);
  for (const Subschema& schema : references.used()) {
    std::vector<json::Value> dropped;
    for (const json::Value member : schema.value.Members()) {
      if (HoldsDefinitions(member)) {
        const std::vector<json::Value> unused = references.Unused(member);
        if (unused.size() == member.Size()) {
          dropped.push_back(member);
        } else {
          edits.Erase(member, unused);
        }
      } else if (redundancy != nullptr && redundancy->Covers(schema, member) &&
                 !references.IsReferenced(member)) {
        dropped.push_back(member);
      }
    }
    edits.Erase(schema.value, dropped);
  }
  std::string result = edits.Apply();
  if (result.size() == definition.size()) return std::nullopt;
  return result;
}

}  // namespace

std::optional<std::string> WithoutRedundancy(std::string_view definition, bool constrained) {
  json::Document document;
  const Definition tool(document.Parse(definition));
  if (tool.strict_if_simple) return std::nullopt;
  const References references(tool);
  const Redundancy redundancy(tool, references, constrained);
  return Rewritten(definition, references, &redundancy);
}

std::optional<std::string> WithUsedDefinitionsOnly(std::string_view definition) {
  json::Document document;
  return Rewritten(definition, References(Definition(document.Parse(definition))), nullptr);
}

}  // namespace secateur::schema
