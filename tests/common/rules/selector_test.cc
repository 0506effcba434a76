#include "common/rules/selector.h"

#include "tests/support/status.h"

namespace secateur {
namespace {

const Labels kHost = {{"env", "dev"}, {"team", "Data Platform"}, {"gpu", "1"}};

TEST(SelectorTest, MatchesAsKubernetesDoes) {
  const std::pair<const char*, bool> cases[] = {{"", true},
                                                {"env=dev", true},
                                                {" env == dev ", true},
                                                {"env=Dev", false},
                                                {"env!=dev", false},
                                                {"site!=oslo", true},
                                                {"env=dev,team=Data Platform", true},
                                                {"env=dev,gpu=2", false},
                                                {"env in (ci, dev),gpu", true},
                                                {"env IN(ci)", false},
                                                {"env notin (ci,dev)", false},
                                                {"site notin (oslo)", true},
                                                {"site in (oslo)", false},
                                                {"site", false},
                                                {"!site", true},
                                                {"! gpu", false}};
  for (const auto& [text, matches] : cases) {
    ASSERT_OK_AND_ASSIGN(const Selector selector, Selector::Parse(text));
    EXPECT_EQ(selector.Matches(kHost), matches) << text;
  }
  EXPECT_EQ(Selector::Parse("env=dev, gpu=2, site")->FailingTerm(kHost), "gpu=2");
}

TEST(SelectorTest, RefusesWhatItWouldOtherwiseMisread) {
  for (const char* text : {"env=",
                           "=dev",
                           "env=dev,",
                           ",",
                           "env=dev team=x",
                           "env=dev;a=b",
                           "!env=dev",
                           "env in ()",
                           "env in (a",
                           "env in a)",
                           "env in)",
                           "env (a)",
                           "env=a*",
                           "n>3",
                           "env=\x1b[2J",
                           "env in (a,(b))",
                           "env=\"a",
                           "env=\"a\"b",
                           "env=\"\"",
                           "env=a (b,c)",
                           "env=\"\xC2\x9B\""}) {
    EXPECT_TRUE(absl::IsInvalidArgument(Selector::Parse(text).status())) << text;
  }
  EXPECT_FALSE(Selector::Parse("a" + std::string(20'000, ' ')).ok());
}

TEST(LabelsTest, ReadBackAsTheyAreWritten) {
  const std::vector<std::string> words = {FormatLabels(kHost)};
  EXPECT_EQ(*ParseLabels(words), kHost);
  for (const std::string word : {"env", "env=", "a b=c", "a=b=c", "host=x"}) {
    EXPECT_FALSE(ParseLabels({&word, 1}).ok()) << word;
  }
}

TEST(LabelsTest, AnyPrintableTextIsAValueThatASelectorCanName) {
  for (const std::string value :
       {"R&D", "O'Neil", "'s-Hertogenbosch", "Plattform (Köln)", "Sales, EMEA", "a=b",
        R"(the "A" team\)", "x),env in (dev", "=cmd|' /C calc'!A0", "<b>", "(", "\""}) {
    const Labels labels = {{"a", value}, {"team", value}, {"z", "1"}};
    EXPECT_EQ(ParseLabels(std::vector{FormatLabels(labels)}).value_or(Labels()), labels);
    EXPECT_EQ(ReadFormattedLabels(FormatLabels(labels)), labels);
    const std::string quoted = QuotedLabelValue(value);
    for (const std::string& text : {"team=" + quoted + ",z", "team in (x, " + quoted + "),z"}) {
      ASSERT_OK_AND_ASSIGN(const Selector selector, Selector::Parse(text));
      EXPECT_TRUE(selector.Matches(labels)) << text;
      EXPECT_FALSE(selector.Matches({{"team", "other"}, {"z", "1"}})) << text;
    }
  }
  const Labels host = {{"a", "O'Neil"}, {"b", "Plattform (Köln)"}, {"c", "R&D, x"}};
  ASSERT_OK_AND_ASSIGN(const Selector typed,
                       Selector::Parse("a=O'Neil,b=Plattform (Köln),c='R&D, x'"));
  EXPECT_TRUE(typed.Matches(host));
}

}  // namespace
}  // namespace secateur
