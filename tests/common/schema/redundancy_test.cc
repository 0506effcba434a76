#include <algorithm>
#include <random>

#include <boost/json.hpp>
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "common/schema/compact.h"
#include "common/tokens/tokenizer.h"
#include "tests/common/schema/validator.h"
#include "tests/support/paths.h"

namespace secateur::schema {
namespace {

constexpr Rewrites kSchemas{.schemas = true};

using Case = std::pair<const char*, const char*>;

// These are version 2's bytes, which running conversations depend on.
TEST(RedundancyTest, KeepsTheDefinitionsThatAreReached) {
  const Case kCases[] = {
      {R"({"type":"object", "$defs":{"a":{"$ref":"#/$defs/b"},"b":{"$ref":"#/$defs/a"}}})",
       R"({"type":"object"})"},
      {R"({"$defs":{"x":{},"a":{"$ref":"#/$defs/b"},"y":true,"b":{"items":{"$ref":"#/$defs/a"}}},"not":{"$ref":"#/$defs/a"}})",
       R"({"$defs":{"a":{"$ref":"#/$defs/b"},"b":{"items":{"$ref":"#/$defs/a"}}},"not":{"$ref":"#/$defs/a"}})"},
      {R"({"definitions":{"a/b":{},"c~1 é":{},"c/ é":{}},"anyOf":[{"$ref":"#/definitions/a~1b"},{"$ref":"#\/definitions/c~01%20%C3%A9"}]})",
       R"({"definitions":{"a/b":{},"c~1 é":{}},"anyOf":[{"$ref":"#/definitions/a~1b"},{"$ref":"#\/definitions/c~01%20%C3%A9"}]})"},
      {R"({"$defs":{"a":{"items":{"$anchor":"n"}},"b":{"$id":"#m"},"n":{}},"allOf":[{"$ref":"#n"},{"$ref":"#m"}]})",
       R"({"$defs":{"a":{"items":{"$anchor":"n"}},"b":{"$id":"#m"}},"allOf":[{"$ref":"#n"},{"$ref":"#m"}]})"},
      // What holds a target stays whole, so its own references count.
      {R"({"$defs":{"a":{"$defs":{"i":{},"j":{}},"$ref":"#/$defs/b"},"b":{},"c":{}},"$ref":"#/$defs/a/$defs/i"})",
       R"({"$defs":{"a":{"$defs":{"i":{}},"$ref":"#/$defs/b"},"b":{}},"$ref":"#/$defs/a/$defs/i"})"},
      {R"({"$id":"urn:x","$defs":{"a":{},"b":{}},"$ref":"urn:x#/$defs/a"})",
       R"({"$id":"urn:x","$defs":{"a":{}},"$ref":"urn:x#/$defs/a"})"},
      {R"({"description":"As in #/$defs/a.","discriminator":{"mapping":{"k":"b"}},"x-a":{"$ref":"#c"},"$defs":{"a":{},"b":{},"c":{"$anchor":"c"},"d":{}}})",
       R"({"description":"As in #/$defs/a.","discriminator":{"mapping":{"k":"b"}},"x-a":{"$ref":"#c"},"$defs":{"a":{},"b":{},"c":{"$anchor":"c"}}})"},
      {R"({"properties":{"$ref":{},"$defs":{"items":{}}},"default":{"$ref":"elsewhere"},"$defs":{"a":{}}})",
       R"({"properties":{"$ref":{},"$defs":{"items":{}}},"default":{"$ref":"elsewhere"}})"},
  };
  for (const auto& [before, after] : kCases)
    EXPECT_EQ(Compact(Tool(before), kSchemas), Tool(after));
}

TEST(RedundancyTest, DropsKeywordsThatAddNothing) {
  const Case kCases[] = {
      {R"({"$schema":"http://json-schema.org/draft-07/schema#","$comment":"x","title":"tArguments","properties":{}})",
       R"({"properties":{}})"},
      {R"({"properties":{"user_id":{"title":"User Id"},"title":{"title":"Subject"},"$comment":{}}})",
       R"({"properties":{"user_id":{},"title":{"title":"Subject"},"$comment":{}}})"},
      {R"({"required":[],"additionalProperties":true,"propertyNames":{"type":"string"},"items":{},"minItems":0,"uniqueItems":false,"minimum":0,"default":false})",
       R"({"items":{},"minimum":0,"default":false})"},
  };
  for (const auto& [before, after] : kCases)
    EXPECT_EQ(Compact(Tool(before), kSchemas), Tool(after));
}

TEST(RedundancyTest, KeepsKeywordsThatDecideSomething) {
  for (
      const char* schema : {
          R"({"$schema":"http://json-schema.org/draft-04/schema#"})",
          R"({"$schema":"http://json-schema.org/draft-07/schema#","items":[{}]})",
          R"({"$schema":"http://json-schema.org/draft-07/schema#","not":{"$ref":"#","minimum":1}})",
          R"({"$schema":"https://json-schema.org/draft/2020-12/schema","prefixItems":[{}]})",
          R"({"allOf":[{"additionalProperties":true}],"unevaluatedProperties":false})",
          R"({"additionalProperties":{},"items":{"$ref":"#/additionalProperties"}})",
          R"({"title":"Search","items":{"title":"items"},"const":{"$comment":"","minItems":0}})",
      }) {
    EXPECT_EQ(Compact(Tool(schema), kSchemas), std::nullopt) << schema;
  }
}

TEST(RedundancyTest, LeavesASchemaWholeWhereAReferenceIsInDoubt) {
  const auto compacted = [](const std::string& members) {
    return Compact(Tool(R"({"$comment":"x",)" + members + "}"), kSchemas);
  };
  ASSERT_TRUE(compacted(R"("$ref":"#")"));
  std::string deep = "{}";
  for (int i = 0; i <= kMaxDepth; ++i) deep = fmt::format(R"({{"items":{}}})", deep);
  for (const std::string& members : std::vector<std::string>{
           R"("$ref":"#/$defs/gone")",
           R"("$defs":{"unused":{"$ref":"#/$defs/gone"}})",
           R"("$ref":"other.json#/$defs/a","$defs":{"a":{}})",
           R"("$ref":"#a","$defs":{"a":{"$anchor":"a"},"b":{"$anchor":"a"}})",
           R"("$ref":"#/default","default":{})",
           R"("$ref":7)",
           R"("$dynamicRef":"#a")",
           R"("$defs":{"a":{"$id":"a.json"}})",
           R"("$defs":{"a":{},"\u0061":{}})",
           R"("minItems":1,"minItems":0)",
           R"("not":)" + deep,
       }) {
    EXPECT_EQ(compacted(members), std::nullopt) << members;
  }
}

TEST(RedundancyTest, ChangesNothingAboutConstrainedDecoding) {
  const auto tool = [](const char* strict, const char* schema) {
    return fmt::format(R"({{"type":"function","name":"t",{}"parameters":{}}})", strict, schema);
  };
  const char* schema = R"({"required":[],"$defs":{"a":{"oneOf":[{}]}}})";
  EXPECT_EQ(Compact(tool(R"("strict":false,)", schema), kSchemas),
            tool(R"("strict":false,)", "{}"));
  EXPECT_EQ(Compact(tool(R"("strict":true,)", schema), kSchemas),
            tool(R"("strict":true,)", R"({"required":[]})"));
  // Without its `oneOf`, Responses would make this one strict.
  EXPECT_EQ(Compact(tool("", schema), kSchemas), std::nullopt);
  EXPECT_EQ(Compact(tool(R"("strict":null,)", schema), kSchemas), std::nullopt);
}

TEST(RedundancyTest, AConversationPinnedAtVersionOneKeepsItsBytes) {
  const std::string tool = Tool(R"({"$comment":"x","pattern":"a"})");
  EXPECT_EQ(Compact(tool, {.patterns = true, .schemas = true}), Tool("{}"));
  EXPECT_EQ(Compact(tool, {.patterns = true, .schemas = true, .version = 1}),
            Tool(R"({"$comment":"x"})"));
}

TEST(RedundancyTest, TellsUnusedDefinitionsFromTheRest) {
  const std::string tool = Tool(R"({"$comment":"x","pattern":"a","$defs":{"a":{}}})");
  EXPECT_EQ(WithoutUnusedDefinitions(tool, Compact(tool, kSchemas).value_or("")),
            Tool(R"({"$comment":"x","pattern":"a"})"));
  EXPECT_EQ(WithoutUnusedDefinitions(tool, Compact(tool, {.patterns = true}).value_or("")),
            std::nullopt);
}

// Schemas with five definitions, keywords at and off their defaults, and names that look like
// keywords. A definition refers back to earlier ones only from inside an item or a property, so
// that validation ends.
class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::string Root() {
    std::string definitions;
    for (size_t i = 0; i < std::size(kNames); ++i) {
      definitions += fmt::format(R"({}"{}":{{"allOf":[{}]}})", i == 0 ? "" : ", ", kNames[i].first,
                                 Schema(1, i + 1));
    }
    return fmt::format(
        R"({{"$schema":"http://json-schema.org/draft-07/schema#","definitions":{{{}}},"allOf":[{}]}})",
        definitions, Schema(2, 0));
  }

  std::string Instance(int depth) {
    const uint64_t kind = depth == 0 ? 2 : random_() % 4;
    if (kind == 0) return fmt::format("[{},{}]", Instance(depth - 1), Instance(depth - 1));
    if (kind == 1) return fmt::format(R"({{"{}":{}}})", Property(), Instance(depth - 1));
    return Pick({R"("")", R"("a")", "1", "true", "null", "[]", "{}"});
  }

 private:
  // As a key, and in a pointer.
  static constexpr Case kNames[] = {
      {"title", "title"}, {"a/b", "a~1b"}, {"c~d", "c~0d"}, {"e f", "e%20f"}, {"g", "g"}};

  std::string Pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  std::string Property() { return Pick({"title", "$comment", "required", "definitions"}); }

  std::string Schema(int depth, size_t first_target) {
    if (first_target < std::size(kNames) && random_() % 3 == 0) {
      const size_t target = first_target + random_() % (std::size(kNames) - first_target);
      return fmt::format(R"({{"$ref":"#/definitions/{}{}"}})", kNames[target].second,
                         Pick({"", "", "/allOf/0"}));
    }
    std::vector<std::string> members;
    const auto maybe = [&](const char* keyword, std::initializer_list<const char*> values) {
      if (random_() % 5 == 0) members.push_back(fmt::format(R"("{}":{})", keyword, Pick(values)));
    };
    maybe("type", {R"("string")", R"("object")", R"("array")"});
    maybe("title", {R"("Title")", R"("Other")"});
    maybe("$comment", {R"("x")"});
    maybe("minLength", {"0", "1"});
    maybe("minItems", {"0", "1"});
    maybe("minProperties", {"0", "1"});
    maybe("uniqueItems", {"false", "true"});
    maybe("required", {"[]", R"(["title"])"});
    maybe("additionalProperties", {"true", "{}", "false", R"({"type":"string"})"});
    // Wrapped: where a reference points at the keyword's owner, valijson takes that for its value.
    maybe("anyOf", {R"([{"propertyNames":{"type":"string"}}])",
                    R"([{"propertyNames":{"type":"string","maxLength":5}}])"});
    const std::string keyword = depth == 0 ? "" : Pick({"not", "items", "oneOf", "properties"});
    const auto child = [&](size_t first) { return Schema(depth - 1, first); };
    if (keyword == "not") members.push_back(R"("not":)" + child(first_target));
    if (keyword == "items") members.push_back(R"("items":)" + child(0));
    if (keyword == "oneOf") {
      members.push_back(
          fmt::format(R"("oneOf":[{},{}])", child(first_target), child(first_target)));
    }
    if (keyword == "properties") {
      members.push_back(fmt::format(R"("properties":{{"{}":{}}})", Property(), child(0)));
    }
    std::ranges::shuffle(members, random_);
    return fmt::format("{{{}}}", fmt::join(members, " , "));
  }

  std::mt19937_64 random_;
};

TEST(RedundancyTest, AnIndependentValidatorAgreesBeforeAndAfter) {
  constexpr int kSeeds = 1500;
  constexpr int kInstances = 20;
  int64_t accepted = 0;
  int lost_some_definitions = 0;
  for (int seed = 0; seed < kSeeds; ++seed) {
    Generator generator(seed);
    const std::string tool = Tool(generator.Root());
    SCOPED_TRACE(tool);
    std::vector<std::string> instances(kInstances);
    for (std::string& instance : instances) instance = generator.Instance(2);
    const std::string compacted = Compact(tool, kSchemas).value_or("");
    ASSERT_FALSE(compacted.empty());
    const std::vector<bool> original = Verdicts(tool, instances);
    ASSERT_EQ(Verdicts(compacted, instances), original) << compacted;
    accepted += std::ranges::count(original, true);
    if (WithoutUnusedDefinitions(tool, compacted) && compacted.find("$ref") != std::string::npos) {
      ++lost_some_definitions;
    }
  }
  EXPECT_GT(lost_some_definitions, kSeeds / 4);
  EXPECT_GT(accepted, kSeeds * kInstances / 4);
  EXPECT_LT(accepted, kSeeds * kInstances * 3 / 4);
}

TEST(RedundancyTest, RecoversTwoFifthsOfFiveRealServers) {
  int64_t all_before = 0;
  int64_t all_after = 0;
  for (const std::string server :
       {"filesystem", "github", "notion", "playwright", "sil-openclaw"}) {
    const std::optional<std::string> path = testing::SharedPath("mcp/" + server + ".json");
    if (!path) GTEST_SKIP() << "the servers' tool lists are not beside the project";
    const boost::json::value listed = boost::json::parse(testing::Contents(*path));
    int64_t before = 0;
    int64_t after = 0;
    for (const boost::json::value& each :
         (listed.is_array() ? listed : listed.at("tools")).as_array()) {
      const std::string tool = boost::json::serialize(boost::json::object{
          {"name", each.at("name")},
          {"description", each.at("description")},
          {"input_schema", each.at(listed.is_array() ? "input_schema" : "inputSchema")}});
      before += tokens::O200k().Count(tool);
      after += tokens::O200k().Count(Compact(tool, kSchemas).value_or(tool));
    }
    if (server == "notion") {
      EXPECT_LE(after, before * 30 / 100);
    }
    all_before += before;
    all_after += after;
  }
  EXPECT_LE(all_after, all_before * 60 / 100);
}

}  // namespace
}  // namespace secateur::schema
