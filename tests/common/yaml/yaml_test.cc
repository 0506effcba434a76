#include "common/yaml/yaml.h"

#include "common/yaml/writer.h"
#include "tests/support/status.h"

namespace secateur::yaml {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;

TEST(YamlTest, ReadsAFileHoweverItWasSaved) {
  std::string utf16 = "\xFF\xFE";
  for (const char c : std::string("a: [x, y]\r\nb: 3\r\n")) utf16 += {c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           "a: [x, y]\nb: 3", "\uFEFFa:\r\n- x\r\n\r\n- 'y'  \r\nb: 3\r\n",
           "---\n# caf\xE9\na: [x, y,]\nb: 3\n---\n", "# mine\ra: [x, y]\rb: 3\r", utf16}) {
    SCOPED_TRACE(text);
    ASSERT_OK_AND_ASSIGN(const Node root, Parse(text, "f"));
    EXPECT_OK(root.ExpectKeys({"a", "b"}));
    EXPECT_THAT(root["a"].Strings().value(), ElementsAre("x", "y"));
    EXPECT_EQ(root["b"].IntOr(0).value(), 3);
    EXPECT_TRUE(root["c"]["d"].absent());
  }
}

TEST(YamlTest, NamesFileLineAndPlace) {
  ASSERT_OK_AND_ASSIGN(const Node root,
                       Parse("lists:\n  - name:\n\n    remvoe: [a]\n    mode: on\n", "f.yaml"));
  const Node list = root["lists"].Items().value()[0];
  EXPECT_EQ(ErrorOf(list.ExpectKeys({"name", "remove", "mode"})),
            "f.yaml:4: lists[0]: unknown key `remvoe`; did you mean `remove`?");
  EXPECT_EQ(ErrorOf(list["name"].String()), "f.yaml:2: lists[0].name: needs a value");
  EXPECT_EQ(ErrorOf(list["mode"].Choice({"enforce", "observe"})),
            "f.yaml:5: lists[0].mode: `on` is not one of enforce, observe");
}

TEST(YamlTest, RefusesWhatIsAmbiguousOrTooLarge) {
  std::string laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n";
  for (int i = 1; i < 9; ++i) {
    laughs += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
  }
  const std::pair<std::string, const char*> kCases[] = {
      {"a: 1\nb: 2\na: 3\n", "f:3: `a` is already set on line 1"},
      {"a: 1\n---\nb: 2\n", "f:3: a second document"},
      {"a: [*]\n", "put it in quotes"},
      {"a: [*_search]\n", "put it in quotes"},
      {"hosts: !canary\n", "put the value in quotes"},
      {"a: &x [*x]\n", "inside its own anchor"},
      {"a: caf\xE9\n", "f:1: not UTF-8"},
      {"a: [b\n", "f:2: "},
      {",", "a comma"},
      {laughs, "aliases included"},
      {std::string(100, '[') + std::string(100, ']'), "nested more than 64 deep"},
      {std::string(kMaxBytes + 1, ' '), "larger than 8 MiB"},
  };
  for (const auto& [text, error] : kCases) EXPECT_THAT(ErrorOf(Parse(text, "f")), HasSubstr(error));
}

TEST(YamlTest, MergesMapsUnderTheirOwnKeys) {
  ASSERT_OK_AND_ASSIGN(const Node root, Parse("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}\n", "f"));
  EXPECT_OK(root["b"].ExpectKeys({"x", "y"}));
  EXPECT_EQ(root["b"]["x"].IntOr(0).value(), 1);
  EXPECT_EQ(root["b"]["y"].IntOr(0).value(), 3);
}

TEST(WriterTest, WritesTextThatReadsBackTheSame) {
  const std::vector<std::string> texts = {"Read", "*", "null", "", "a: b", "#c", "é\n\"", "007"};
  Writer writer;
  writer.BeginMap().Key("*k").Strings(texts).Key("size").Literal("1.50").EndMap();
  ASSERT_OK_AND_ASSIGN(const Node root, Parse(writer.Text(), "f"));
  EXPECT_EQ(root["*k"].Strings().value(), texts);
  EXPECT_THAT(writer.Text(), HasSubstr("\nsize: 1.50\n"));
  EXPECT_EQ(Quote("no"), "\"no\"");
}

}  // namespace
}  // namespace secateur::yaml
