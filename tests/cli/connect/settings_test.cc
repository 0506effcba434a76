#include "cli/connect/settings/syntax.h"
#include "tests/support/status.h"

namespace secateur::connect {
namespace {

using enum Syntax;
using ::testing::HasSubstr;

std::unique_ptr<Settings> Parsed(Syntax syntax, const std::string& text) {
  return ParseSettings(syntax, text, "file").value();
}

TEST(SettingsTest, AddsOrReplacesOneValueAndTakesThatBack) {
  const struct {
    Syntax syntax;
    Key key;
    std::string before;
    std::string after;
  } cases[] = {
      {kJson, {"env", "U"}, "{}", R"({"env": {"U": "x"}})"},
      {kJson, {"env", "U"}, R"({"env":{ }})", R"({"env":{"U": "x" }})"},
      {kJson,
       {"env", "U"},
       "\xEF\xBB\xBF{\r\n\t\"a\": 1.50\r\n}",
       "\xEF\xBB\xBF{\r\n\t\"env\": {\"U\": \"x\"},\r\n\t\"a\": 1.50\r\n}"},
      {kJson,
       {"U"},
       "/* \" */ { // \"U\": 1\n \"a\": [\"//,]\\\"\",],}",
       "/* \" */ {\n \"U\": \"x\", // \"U\": 1\n \"a\": [\"//,]\\\"\",],}"},
      {kJson, {"U"}, R"({"U": "a", "U": "b"})", R"({"U": "a", "U": "x"})"},
      {kToml, {"u"}, "[t]\r\nu = 1", "u = \"x\"\r\n[t]\r\nu = 1"},
      {kToml, {"u"}, "\xEF\xBB\xBF# c\n", "\xEF\xBB\xBFu = \"x\"\n# c\n"},
      {kToml, {"t", "u"}, "t = {n = \"é\", u = 'a'} # u\n", "t = {n = \"é\", u = 'x'} # u\n"},
      {kToml, {"u"}, "s = \"\"\"\nu = 1\"\"\"\r\nu=\"a\"", "s = \"\"\"\nu = 1\"\"\"\r\nu=\"x\""},
      {kDotenv, {"U"}, "# U=a\nK=\"\nU=b\n\"", "U=x\n# U=a\nK=\"\nU=b\n\""},
      {kDotenv, {"U"}, "export U = a # c\r\n", "export U = x # c\r\n"},
      {kDotenv, {"U"}, "# c\rU=a\rK=1", "# c\rU=x\rK=1"},
      {kDotenv, {"U"}, "U='a#b'", "U='x'"},
      {kDotenv, {"U"}, "U=\r\nK=1", "U=x\r\nK=1"},
  };
  for (const auto& c : cases) {
    SCOPED_TRACE(c.before);
    const auto before = Parsed(c.syntax, c.before);
    EXPECT_EQ(before->With(c.key, "x").value(), c.after);
    const auto after = Parsed(c.syntax, c.after);
    EXPECT_EQ(after->Get(c.key), "x");
    const std::optional<std::string> old = before->Get(c.key);
    EXPECT_EQ(
        old ? after->With(c.key, *old).value() : after->Without(c.key, before->TablesAbove(c.key)),
        c.before);
  }
}

TEST(SettingsTest, TakesAValueOutOfAFileThatWasRewrittenSince) {
  EXPECT_EQ(Parsed(kJson, "{\"a\": 1,\n \"env\": {\"U\": \"x\"}\n}")->Without({"env", "U"}, 0),
            "{\"a\": 1\n}");
  EXPECT_EQ(Parsed(kJson, R"({"env": {"K": 1, "U": "x"}})")->Without({"env", "U"}, 0),
            R"({"env": {"K": 1}})");
  EXPECT_EQ(Parsed(kJson, "{\"a\": 1, // c\n\"U\": 2}")->Without({"U"}, 0), "{\"a\": 1 // c\n}");
}

TEST(SettingsTest, NamesFileLineAndCause) {
  EXPECT_THAT(testing::ErrorOf(ParseSettings(kJson, "{\n\n\"a\": }", "f")), HasSubstr("f:3: "));
  EXPECT_THAT(testing::ErrorOf(ParseSettings(kJson, "[]", "f")), HasSubstr("not a JSON object"));
  EXPECT_THAT(testing::ErrorOf(ParseSettings(kToml, "a = 1\na = 2", "f")), HasSubstr("f:2: "));
  EXPECT_THAT(testing::ErrorOf(ParseSettings(kDotenv, {"U\0=\0", 4}, "f")), HasSubstr("UTF-8"));
  EXPECT_THAT(testing::ErrorOf(Parsed(kJson, R"({"env": 1})")->With({"env", "U"}, "x")),
              HasSubstr("`env` is not an object"));
}

}  // namespace
}  // namespace secateur::connect
