#include "common/schema/compact.h"

#include <random>

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "tests/common/schema/validator.h"

namespace secateur::schema {
namespace {

constexpr Rewrites kBoth{.enums = true, .patterns = true};

// These are version 1's bytes, which running conversations depend on.
TEST(CompactTest, RewritesOnlyItsSpans) {
  const std::pair<const char*, const char*> kCases[] = {
      {R"({ "anyOf": [{"const":"\u0061","type":"string"}, {"type":"string","const":"b"}], "x": 1.0})",
       R"({ "type":"string","enum":["\u0061","b"], "x": 1.0})"},
      {R"({"type":"number","anyOf":[{"const":1,"type":"integer"}]})",
       R"({"type":"number","enum":[1]})"},
      {R"({"items":{"anyOf":[{"const":null},{"const":2}],"pattern":"a"}})",
       R"({"items":{"enum":[null,2]}})"},
      {R"({"properties":{"pattern":{"pattern":"^a","default":{"pattern":"b"}}}})",
       R"({"properties":{"pattern":{"default":{"pattern":"b"}}}})"},
      {R"({"$defs":{"a":{"pattern":"a"},"b":{"pattern":"b"}},"not":{"$ref":"#/$defs/b"}})",
       R"({"$defs":{"a":{},"b":{"pattern":"b"}},"not":{"$ref":"#/$defs/b"}})"},
  };
  for (const auto& [before, after] : kCases) {
    EXPECT_EQ(Compact(Tool(before), kBoth), Tool(after));
    EXPECT_EQ(
        Compact(Tool(before), {.enums = true, .patterns = true, .schemas = true, .version = 1}),
        Tool(after));
  }
}

TEST(CompactTest, LeavesWhatWouldMeanSomethingElse) {
  std::string deep = R"({"pattern":"a"})";
  for (int i = 0; i <= kMaxDepth; ++i) deep = R"({"items":)" + deep + "}";
  for (const std::string& schema : std::vector<std::string>{
           R"({"anyOf":[{"const":"a","description":"first"},{"const":"b"}]})",
           R"({"anyOf":[{"const":"a"},{"type":"null"}]})",
           R"({"anyOf":[{"const":"a","type":"number"}]})",
           R"({"anyOf":[{"const":1},{"const":1.0}]})",
           R"({"anyOf":[{"const":{}}]})",
           R"({"anyOf":[]})",
           R"({"anyOf":[{"const":"a"}],"enum":["b"]})",
           R"({"anyOf":[{"const":"a"}],"items":{"$ref":"#/anyOf/0"}})",
           R"({"examples":[{"pattern":"a"}],"const":{"pattern":"a"},"x-a":{"pattern":"a"}})",
           R"({"oneOf":[{"pattern":"a"},{"pattern":"b"}],"if":{"pattern":"c"}})",
           R"({"pattern":"a","not":{"$ref":"#anchor"}})",
           R"({"pattern":"a")",
           deep,
       }) {
    EXPECT_EQ(Compact(Tool(schema), kBoth), std::nullopt) << schema;
  }
}

TEST(CompactTest, FindsTheSchemaInEachDialectAndSparesConstrainedOnes) {
  for (const char* form : {
           R"({{"type":"function","function":{{"strict":{},"parameters":{}}}}})",
           R"({{"type":"function","strict":{},"parameters":{}}})",
           R"({{"toolSpec":{{"strict":{},"inputSchema":{{"json":{}}}}}}})",
           R"({{"strict":{},"parametersJsonSchema":{}}})",
       }) {
    const auto tool = [&](bool strict, const char* schema) {
      return fmt::format(fmt::runtime(form), strict, schema);
    };
    const char* schema = R"({"pattern":"a"})";
    EXPECT_EQ(Compact(tool(false, schema), kBoth), tool(false, "{}"));
    EXPECT_EQ(Compact(tool(true, schema), kBoth), std::nullopt);
    EXPECT_EQ(Compact(tool(false, schema), {.patterns = true, .constrained = true}), std::nullopt);
    EXPECT_EQ(Compact(tool(false, schema), {.enums = true}), std::nullopt);
  }
  EXPECT_EQ(Compact(R"({"parameters":{"anyOf":[{"const":1}]}})", kBoth), std::nullopt);
}

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  std::string Root() {
    const std::string shared = Schema(2, false);
    return fmt::format(R"({{"definitions":{{"d":{}}},"allOf":[{}]}})", shared, Schema(3, true));
  }

  std::string Instance(int depth) {
    const uint64_t kind = depth == 0 ? 2 : random_() % 5;
    if (kind == 0) return fmt::format("[{},{}]", Instance(depth - 1), Instance(depth - 1));
    if (kind == 1) return fmt::format(R"({{"{}":{}}})", Name(), Instance(depth - 1));
    return Scalar();
  }

 private:
  std::string Pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  std::string Name() { return Pick({"pattern", "anyOf", "b"}); }
  std::string Scalar() { return Pick({R"("a")", R"("b")", R"("ab")", "1", "2.5", "true", "null"}); }
  std::string Type() { return Pick({"string", "string", "number", "integer", "boolean", "null"}); }

  std::string Constants() {
    const std::string shared_type = random_() % 2 == 0 ? Type() : "";
    std::string branches;
    for (uint64_t count = 1 + random_() % 3; count > 0; --count) {
      const std::string type = random_() % 8 == 0 ? Type() : shared_type;
      branches += fmt::format(R"({}{{"const":{}{}{}}})", branches.empty() ? "" : ",", Scalar(),
                              type.empty() ? "" : R"(,"type":")" + type + '"',
                              random_() % 10 == 0 ? R"(,"minLength":2)" : "");
    }
    return "[" + branches + "]";
  }

  std::string Schema(int depth, bool refers) {
    if (refers && random_() % 6 == 0) return R"({"$ref":"#/definitions/d"})";
    std::string members;
    const auto add = [&](const std::string& keyword, const std::string& value) {
      members += fmt::format(R"({}"{}": {})", members.empty() ? "" : " , ", keyword, value);
    };
    if (random_() % 2 == 0) add("pattern", Pick({R"("^a")", R"("b$")"}));
    if (random_() % 8 == 0) add("type", '"' + Type() + '"');
    if (random_() % 12 == 0) add("enum", R"(["a",{"pattern":"a"}])");
    if (random_() % 3 == 0) add("anyOf", Constants());
    if (depth == 0) return "{" + members + "}";
    const auto child = [&] { return Schema(depth - 1, refers); };
    const std::string keyword = Pick({"not", "items", "contains", "additionalProperties", "if",
                                      "propertyNames", "oneOf", "allOf", "properties"});
    if (keyword.ends_with("Of")) {
      add(keyword, fmt::format("[{},{}]", child(), child()));
    } else if (keyword == "properties") {
      add(keyword, fmt::format(R"({{"{}":{}}})", Name(), child()));
    } else {
      add(keyword, child());
    }
    if (keyword == "if") add(Pick({"then", "else"}), child());
    return "{" + members + "}";
  }

  std::mt19937_64 random_;
};

TEST(CompactTest, AnIndependentValidatorSeesEnumsAsEqualAndPatternsAsLooser) {
  int enums_rewritten = 0;
  int newly_accepted = 0;
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    Generator generator(seed);
    const std::string tool = Tool(generator.Root());
    SCOPED_TRACE(tool);
    std::vector<std::string> instances(20);
    for (std::string& instance : instances) instance = generator.Instance(2);
    const std::vector<bool> original = Verdicts(tool, instances);
    if (const auto compacted = Compact(tool, {.enums = true})) {
      ++enums_rewritten;
      ASSERT_EQ(Verdicts(*compacted, instances), original) << *compacted;
    }
    if (const auto compacted = Compact(tool, {.patterns = true})) {
      const std::vector<bool> loosened = Verdicts(*compacted, instances);
      for (size_t i = 0; i < instances.size(); ++i) {
        ASSERT_TRUE(loosened[i] || !original[i]) << *compacted << " rejects " << instances[i];
        newly_accepted += loosened[i] && !original[i] ? 1 : 0;
      }
    }
  }
  EXPECT_GT(enums_rewritten, 300);
  EXPECT_GT(newly_accepted, 300);
}

}  // namespace
}  // namespace secateur::schema
