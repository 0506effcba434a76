#include "common/rules/judge.h"

#include <random>

#include "common/base/text.h"
#include "common/rules/catalog.h"
#include "common/rules/lists.h"
#include "common/rules/protected_tools.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::rules {
namespace {

using testing::FromText;

// Such as "removed by a".
std::string Judged(const std::string& lists_text, const ToolId& tool, const Scope& scope = {}) {
  const auto lists = FromText<v1::ListSet>(lists_text);
  const Verdict verdict = Judge(lists.lists(), scope).Of(tool);
  return std::string(PastTense(verdict.action)) +
         (verdict.list == nullptr ? "" : " by " + verdict.list->name());
}

TEST(JudgeTest, KeepInAnyListWinsAndTheFirstNameGetsTheSaving) {
  const std::string lists = R"(
      lists { name: "b" remove: ["mcp__*", "Edit"] compact { enums: "*" } }
      lists { name: "a" remove: "mcp__x*" keep: ["Edit", "Read"] })";
  EXPECT_EQ(Judged(lists, ToolId("mcp__x1")), "removed by a");
  EXPECT_EQ(Judged(lists, ToolId("mcp__y")), "removed by b");
  EXPECT_EQ(Judged(lists, ToolId("Edit")), "kept by a");
  EXPECT_EQ(Judged(lists, ToolId("Read")), "kept by a");
  EXPECT_EQ(Judged(lists, ToolId("Bash")), "compacted by b");
  EXPECT_EQ(Judged("", ToolId("Bash")), "kept");
}

TEST(JudgeTest, OnlyAToolInANamespaceAnswersToItsShortName) {
  const std::string lists = R"(lists { name: "a" remove: "mcp__notion__*" keep: "search" })";
  EXPECT_EQ(Judged(lists, ToolId("mcp__notion", "search")), "kept by a");
  EXPECT_EQ(Judged(lists, ToolId("mcp__notion__search")), "removed by a");
  EXPECT_FALSE(Matches("clock", ToolId("clock", "sleep")));
  EXPECT_EQ(ToolId::FromFullName("a__b__c", "a"), ToolId("a", "b__c"));
  EXPECT_EQ(ToolId::FromFullName("(other)", "a"), ToolId("(other)"));
}

TEST(JudgeTest, AListHasASayOnlyForItsHostsClientsAndPaths) {
  const std::string lists = R"(lists {
      name: "a" remove: "X" hosts: "env=dev" clients: "Claude-Code" paths: "/v1/messages" })";
  const Labels dev = {{"env", "dev"}};
  const Labels ci = {{"env", "ci"}};
  const std::string_view claude = ClientOf("claude-cli/2.1.358 (external)");
  const ToolId x("X");
  EXPECT_EQ(Judged(lists, x, {&dev, claude, "/gw/v1/messages"}), "removed by a");
  EXPECT_EQ(Judged(lists, x, {&ci, claude, "/v1/messages"}), "kept");
  EXPECT_EQ(Judged(lists, x, {&dev, ClientOf("codex_exec/0.177.4"), "/v1/messages"}), "kept");
  EXPECT_EQ(Judged(lists, x, {&dev, claude, "/v1/chat/completions"}), "kept");
  EXPECT_EQ(Judged(lists, x), "removed by a");
}

TEST(JudgeTest, AnObservedRevisionCountsOnlyInAProjectionWhereItReplacesTheEnforcedOne) {
  const std::string lists = R"(
      lists { name: "all" remove: "Workflow" }
      lists { name: "team" revision: 1 keep: "Workflow" }
      lists { name: "team" revision: 2 mode: MODE_OBSERVE })";
  EXPECT_EQ(Judged(lists, ToolId("Workflow")), "kept by team");
  EXPECT_EQ(Judged(lists, ToolId("Workflow"), {.modes = Modes::kAllEnforced}), "removed by all");
}

TEST(JudgeTest, WhatLoadsOtherToolsStays) {
  const auto lists = FromText<v1::ListSet>(R"(lists { name: "a" remove: "*" })");
  const Judge judge(lists.lists(), {});
  for (const ToolId& tool : {ToolId("ToolSearch"), ToolId("mcp__secateur", "load_tools")}) {
    EXPECT_EQ(judge.Of(tool).action, Action::kKeep);
    EXPECT_EQ(judge.Of(tool).reason, Reason::kLoadsTools);
  }
}

TEST(ProtectedToolsTest, NoCoreToolIsDeferred) {
  for (const auto& [client, tools] : catalog::Clients()) {
    for (const std::string& name : tools.core) {
      EXPECT_TRUE(IsNeverDeferred(ToolId(name)) || LoadsTools(ToolId(name))) << name;
    }
  }
  EXPECT_FALSE(IsNeverDeferred(ToolId("mcp__files", "read_file")));
}

TEST(GlobIndexTest, FindsWhatTryingEveryGlobFinds) {
  std::mt19937_64 random(1);
  const auto word = [&](std::string_view letters) {
    std::string text(1 + random() % 14, ' ');
    for (char& c : text) c = letters[random() % letters.size()];
    return text;
  };
  std::vector<std::string> globs(400);
  GlobIndex index;
  for (uint32_t id = 0; id < globs.size(); ++id) index.Add(globs[id] = word("aaaaaab*?"), id);
  size_t matches = 0;
  for (int round = 0; round < 400; ++round) {
    const std::string name = word("aaaab");
    std::set<uint32_t> found;
    std::set<uint32_t> wanted;
    index.Find(name, [&](uint32_t id) { found.insert(id); });
    for (uint32_t id = 0; id < globs.size(); ++id) {
      if (GlobMatches(globs[id], name)) wanted.insert(id);
    }
    ASSERT_EQ(found, wanted) << name;
    matches += wanted.size();
  }
  EXPECT_GT(matches, 1000);
}

}  // namespace
}  // namespace secateur::rules
