#include "common/json/document.h"

#include <filesystem>
#include <random>

#include <boost/json/parse.hpp>
#include <gtest/gtest.h>

#include "common/json/edits.h"
#include "tests/support/paths.h"

namespace secateur::json {
namespace {

bool Accepts(std::string_view text) { return static_cast<bool>(Document().Parse(text)); }

TEST(DocumentTest, AcceptsWhatProvidersAccept) {
  for (const char* text : {R"(["\ud83d"])", "[-9223372036854776000]", "[1e400]", " 1 ", "{}",
                           R"({"a":[],"b":{"c":"\\u"}})", R"("\\\\\u00e9")"}) {
    EXPECT_TRUE(Accepts(text)) << text;
  }
  EXPECT_TRUE(Accepts(std::string(100'000, '[') + std::string(100'000, ']')));
}

TEST(DocumentTest, RejectsWhatIsNotJson) {
  for (const char* text : {"",
                           " ",
                           "[",
                           "[1,]",
                           "[}",
                           R"({"a"})",
                           R"({"a":1,})",
                           "[1 2]",
                           "[01]",
                           R"(["\x"])",
                           R"(["\u12g4"])",
                           R"(["\\\q"])",
                           R"([true"a"])",
                           "[1]]",
                           R"(["a"b])",
                           "[\"\n\"]",
                           "[\"\xff\"]",
                           "[1\f]",
                           "[-]",
                           "{}{}"}) {
    EXPECT_FALSE(Accepts(text)) << text;
  }
}

TEST(DocumentTest, FindsABadEscapeAtAnyOffset) {
  for (size_t offset = 0; offset < 400; ++offset) {
    const std::string before = '"' + std::string(offset, 'a');
    const std::string after = std::string(400 - offset, 'b') + '"';
    EXPECT_FALSE(Accepts(before + "\\q" + after)) << offset;
    EXPECT_TRUE(Accepts(before + "\\\\q" + after)) << offset;
  }
}

TEST(DocumentTest, AgreesWithTheConformanceSuite) {
  const auto folder = testing::SharedPath("json-conformance");
  if (!folder) GTEST_SKIP() << "no conformance suite beside the project";
  int cases = 0;
  for (const auto& file : std::filesystem::directory_iterator(*folder)) {
    if (file.path().extension() != ".json") continue;
    EXPECT_EQ(Accepts(testing::Contents(file.path())), file.path().filename().string()[0] == 'y')
        << file.path();
    ++cases;
  }
  EXPECT_GT(cases, 250);
}

TEST(DocumentTest, AgreesWithAnotherParserOnDamagedText) {
  const std::string sound =
      R"({"a":[1,-0.5,true,null,{"b":"x\n\\\"y"},[]],"cc":{"d":false,"":{}}})";
  constexpr std::string_view kNoise = "{}[],:\"\\ \t0123-+.tfnx";
  std::mt19937_64 random(1);
  Document document;
  int accepted = 0;
  for (int round = 0; round < 30'000; ++round) {
    std::string text = sound;
    for (uint64_t n = 1 + random() % 3; n > 0; --n) {
      text.replace(random() % text.size(), random() % 2, random() % 2,
                   kNoise[random() % kNoise.size()]);
    }
    boost::system::error_code error;
    boost::json::parse(text, error);
    ASSERT_EQ(static_cast<bool>(document.Parse(text)), !error) << text;
    accepted += error ? 0 : 1;
  }
  EXPECT_GT(accepted, 1000);
}

TEST(ValueTest, ReadsThroughEscapesAndWhiteSpace) {
  Document document;
  const Value root = document.Parse(
      R"({ "t\u006fols" : [ 1 , 2.0, 2.5 ] , "s" : "\u00e9\ud83d\ude00\n" , "d":1, "d":2 })");
  EXPECT_EQ(root["tools"].Raw(), "[ 1 , 2.0, 2.5 ]");
  std::vector<std::optional<int64_t>> numbers;
  for (const Value element : root["tools"].Elements()) numbers.push_back(element.Int());
  EXPECT_EQ(numbers, (std::vector<std::optional<int64_t>>{1, 2, std::nullopt}));
  EXPECT_EQ(root["s"].String(), "é😀\n");
  EXPECT_TRUE(root["d"]);
  EXPECT_FALSE(root.Only("d"));
  EXPECT_FALSE(root["tool"]["deeper"]);
}

TEST(ValueTest, MentionsAWholeStringAtAnyDepthHoweverItIsWritten) {
  Document document;
  for (const char* text :
       {R"({"key":1})", R"([[{"a":{"key" : 1}}]])", R"({"k\u0065y":1})", R"(["key"])"}) {
    EXPECT_TRUE(document.Parse(text).Mentions("key")) << text;
  }
  for (const char* text : {R"({"keys":"a key"})", R"(["{\"key\":1}"])", "1234567", "not JSON"}) {
    EXPECT_FALSE(document.Parse(text).Mentions("key")) << text;
  }
  EXPECT_FALSE(document.Parse(R"({"a":[1],"key":2})")["a"].Mentions("key"));
}

TEST(EditsTest, ErasesEachSubsetOfAnArray) {
  constexpr std::string_view kText = "[ 1 ,2,\n3 ]";
  const char* const kWant[] = {"[ 1 ,2,\n3 ]", "[ 2,\n3 ]", "[ 1 ,3 ]", "[ 3 ]",
                               "[ 1 ,2 ]",     "[ 2 ]",     "[ 1 ]",    "[  ]"};
  Document document;
  const Value root = document.Parse(kText);
  for (int subset = 0; subset < 8; ++subset) {
    std::vector<Value> doomed;
    for (const Value item : root.Elements()) {
      if ((subset >> (*item.Int() - 1) & 1) != 0) doomed.push_back(item);
    }
    Edits edits(kText);
    edits.Erase(root, doomed);
    EXPECT_EQ(edits.Apply(), kWant[subset]);
  }
}

TEST(EditsTest, AnOuterEraseCoversInnerOnesAndSparesAnAppend) {
  constexpr std::string_view kText = R"({"a":1,"b":{"c":2} })";
  Document document;
  const Value root = document.Parse(kText);
  Edits edits(kText);
  edits.Replace(root["b"]["c"].Raw(), "3");
  edits.Append(root, R"("z":0)");
  edits.Erase(root, std::vector{root["b"]});
  EXPECT_EQ(edits.Apply(), R"({"a":1,"z":0 })");
}

}  // namespace
}  // namespace secateur::json
