#include "common/base/text.h"

#include <gtest/gtest.h>

namespace secateur {
namespace {

TEST(GlobTest, CoversTheWholeTextOrNothing) {
  const struct {
    const char* pattern;
    const char* text;
    bool want;
  } kCases[] = {
      {"Read", "Read", true},
      {"Read", "ReadFile", false},
      {"Read", "read", false},
      {"mcp__*", "mcp__a", true},
      {"mcp__*", "mcp__", true},
      {"*__x", "a__y__x", true},
      {"a*b*c", "abbbcb", false},
      {"a?c", "abc", true},
      {"a?c", "ac", false},
      {"opus[1m]", "opus[1m]", true},
      {"*", "", true},
      {"", "a", false},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(GlobMatches(c.pattern, c.text), c.want) << c.pattern << " on " << c.text;
  }
}

TEST(NearestTest, SuggestsOnlyWhatIsClose) {
  const std::vector<std::string> names = {"Workflow", "WebFetch", "Write"};
  EXPECT_EQ(Nearest("workflows", names), "Workflow");
  EXPECT_EQ(Nearest("NotebookEdit", names), std::nullopt);
}

TEST(SplitListTest, DropsSpacesAndEmptyPieces) {
  EXPECT_EQ(Join(SplitList(" a, ,b ,,c"), "|"), "a|b|c");
}

TEST(PrintableTest, EscapesControlCharactersAndKeepsUnicode) {
  EXPECT_EQ(Printable("é\n\x1b[2J"), "é\\x0a\\x1b[2J");
}

}  // namespace
}  // namespace secateur
