#include "common/rules/lists.h"

#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::rules {
namespace {

using testing::FromText;
using ::testing::HasSubstr;

TEST(JudgeTest, KeepInAnyListWinsAndTheFirstNameGetsTheSaving) {
  const auto lists = FromText<v1::ListSet>(R"(
      lists { name: "b" remove: ["mcp__*", "Edit"] compact { enums: "*" } }
      lists { name: "a" remove: "mcp__x*" keep: ["Edit", "Read"] })");
  EXPECT_EQ(Judge(lists, ToolName("mcp__x1")).list->name(), "a");
  EXPECT_EQ(Judge(lists, ToolName("mcp__y")).list->name(), "b");
  EXPECT_FALSE(Judge(lists, ToolName("Edit")).remove);
  EXPECT_FALSE(Judge(lists, ToolName("Read")).compact_enums);
  EXPECT_TRUE(Judge(lists, ToolName("Bash")).compact_enums);
  EXPECT_FALSE(Judge(lists, ToolName("Bash")).remove);
}

TEST(MatchesTest, AToolInANamespaceHasTwoNames) {
  const ToolName tool("clock__sleep", "sleep");
  EXPECT_TRUE(Matches("sleep", tool));
  EXPECT_TRUE(Matches("clock__*", tool));
  EXPECT_FALSE(Matches("clock", tool));
}

TEST(AppliesTest, FiltersByClientAndPathSuffix) {
  const auto list = FromText<v1::ToolList>(R"(clients: "Claude-Code" paths: "/v1/messages")");
  EXPECT_TRUE(Applies(list, ClientOf("claude-cli/2.1.358 (external)"), "/gw/v1/messages"));
  EXPECT_FALSE(Applies(list, ClientOf("codex_exec/0.177.4"), "/v1/messages"));
  EXPECT_FALSE(Applies(list, "claude-code", "/v1/chat/completions"));
  EXPECT_TRUE(Applies({}, ClientOf(""), "/v1/responses"));
}

TEST(ValidateTest, NamesTheFieldAtFault) {
  const auto error = [](const char* text) {
    return testing::ErrorOf(Validate(FromText<v1::ToolList>(text)));
  };
  EXPECT_EQ(error(R"(name: "laptops" remove: "mcp__*" clients: "codex")"), "");
  EXPECT_THAT(error(R"(name: "two words")"), HasSubstr("name:"));
  EXPECT_THAT(error(R"(name: "a" remove: "Read Write")"), HasSubstr("remove: \"Read Write\""));
  EXPECT_THAT(error(R"(name: "a" clients: "claude")"), HasSubstr("claude-code"));
  EXPECT_THAT(error(R"(name: "a" paths: "/v1/messages?beta=true")"), HasSubstr("no query"));
}

}  // namespace
}  // namespace secateur::rules
