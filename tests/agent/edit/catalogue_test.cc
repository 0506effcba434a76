#include "agent/edit/catalogue.h"

#include <gtest/gtest.h>

#include "agent/edit/prune.h"
#include "tests/support/proto.h"

namespace secateur::agent {
namespace {

TEST(FirstSentenceTest, IsOneLineOfAtMostAHundredBytes) {
  EXPECT_EQ(FirstSentence("\n Reads a file. Slowly."), "Reads a file.");
  EXPECT_EQ(FirstSentence("Finds pages, e.g. by title. Fast."), "Finds pages, e.g. by title.");
  EXPECT_EQ(FirstSentence("Opens a.txt\nand more."), "Opens a.txt");
  EXPECT_EQ(FirstSentence(std::string(99, 'a') + "ö."), std::string(99, 'a'));
  EXPECT_EQ(FirstSentence(std::string(60, 'a') + ", b " + std::string(60, 'c')),
            std::string(60, 'a'));
  EXPECT_EQ(FirstSentence(""), "");
}

// Running conversations are bound to these bytes, so they may change only with a pin's version.
TEST(CatalogueTest, ADeferringEditKeepsItsBytes) {
  const std::string long_text(400, 'x');
  const std::string body =
      R"({"model":"claude-opus-5-6","tools":[{"name":"Z","description":"A \"quote\" \ud83d. )" +
      long_text + R"("},{"name":"B"},{"name":"secateur_load_tools","cache_control":{}}]})";
  const auto lists = testing::FromText<v1::ListSet>("lists { name: 'l' defer: '*' }");
  EXPECT_EQ(
      Prune(body, &kAnthropic, lists).body,
      R"({"model":"claude-opus-5-6","tools":[{"name":"secateur_load_tools","description":)"
      R"("Loads the definitions of deferred tools, so that you can call them. These tools are )"
      R"(available, and you must load one before you call it:\nB\nZ: A \"quote\" ?.",)"
      R"("input_schema":{"type":"object","properties":{"names":{"type":"array","items":)"
      R"({"type":"string"},"description":"The exact names of the tools to load"}},)"
      R"("required":["names"]},"cache_control":{}},)"
      R"({"name":"Z","description":"A \"quote\" \ud83d. )" +
          long_text + R"(","defer_loading":true},{"name":"B","defer_loading":true}]})");
}

}  // namespace
}  // namespace secateur::agent
