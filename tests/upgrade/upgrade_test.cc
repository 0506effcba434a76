// What 0.1.0 stored opens whole. Only `./dev test upgrade` has that program; other runs use a
// folder that it filled. To make that again, name the archive in SECATEUR_WRITE_FIXTURE.
#include <cstdlib>
#include <optional>
#include <utility>

#include "tests/support/postgres/postgres.h"
#include "tests/support/status.h"
#include "tests/upgrade/old_fleet.h"

namespace secateur::testing {
namespace {

using standin::Conversation;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

void ExpectWhole(const std::string& archive, const Arguments& server_flags = {}) {
  const Home first;
  Tar(first, {"--no-same-owner", "-xzf", archive});
  ExpectConversationGoesOn(first);
  Home second;
  Tar(second, {"--no-same-owner", "-xzf", archive});
  ExpectFleetIsWhole(second, server_flags);
}

TEST(StoredFleetTest, OpensWhole) { ExpectWhole(SourcePath("tests/data/upgrade/0.1.0.tar.gz")); }

class ReleaseTest : public ::testing::Test {
 protected:
  void SetUp() override {
    const char* released = std::getenv("SECATEUR_RELEASED");
    if (released == nullptr) GTEST_SKIP() << "`./dev test upgrade` builds the release for this";
    home_.program = released;
  }

  void FillAndUpgrade(const std::string& archive, const Arguments& server_flags) {
    ASSERT_NO_FATAL_FAILURE(FillFleet(home_, server_flags));
    Tar(home_, {"--owner=0", "--group=0", "--numeric-owner", "-czf", archive, "."});
    ExpectWhole(archive, server_flags);
  }

  Home home_;
  TempFolder archives_;
};

TEST_F(ReleaseTest, WhatItStoredInSqliteOpensWhole) {
  const char* fixture = std::getenv("SECATEUR_WRITE_FIXTURE");
  FillAndUpgrade(fixture != nullptr ? fixture : archives_.Path("fleet.tar.gz"), {});
}

TEST_F(ReleaseTest, WhatItStoredInPostgresOpensWhole) {
  FillAndUpgrade(archives_.Path("fleet.tar.gz"), {"--database", Postgres::Shared().NewDatabase()});
}

TEST_F(ReleaseTest, ItsAgentServesThroughTheServersUpgradeAndThenItsOwn) {
  const StandIn stand_in;
  ServerProcess server(home_);
  home_.Ok({"lists", "set", "all", "--remove", "Workflow"});
  AgentProcess agent(home_, stand_in, server.JoinFlags());
  Conversation talk({.tools = standin::SampleTools({"Read", "Workflow", "WebFetch"})});
  const auto go_on = [&] {
    EXPECT_EQ(talk.Turn(agent.To("anthropic"), {.calls = {{"Read"}}}).status, 200);
    EXPECT_THAT(stand_in.provider.Last().receipt.question.tools, ElementsAre("Read", "WebFetch"));
    EXPECT_TRUE(WaitUntil([&] {
      return IntAt(home_.OkJson({"usage"}), "/totals/costMicros") ==
             stand_in.provider.GetBill().Micros();
    }));
  };
  go_on();

  EXPECT_EQ(server.Stop(), 0);
  home_.program = BuildPath("secateur");
  server.Start();
  home_.Ok({"lists", "set", "all", "--remove", "WebFetch"});
  agent.AwaitList("all", 2);
  go_on();

  EXPECT_EQ(agent.Stop(), 0);
  agent.Start();
  go_on();
  EXPECT_EQ(stand_in.provider.GetBill().refused_requests, 0);
  EXPECT_EQ(home_.OkJson({"agents"}).at("hosts").as_array().size(), 1U);
  EXPECT_EQ(IntAt(home_.OkJson({"usage"}), "/gapHosts"), 0);
}

// Its agent, against this version's server.
class OldAgentTest : public ReleaseTest {
 protected:
  void SetUp() override {
    ReleaseTest::SetUp();
    if (IsSkipped()) return;
    const std::string released = std::exchange(home_.program, BuildPath("secateur"));
    server_.emplace(home_);
    Arguments flags = server_->JoinFlags();
    flags.insert(flags.end(), {"--name", "old"});
    home_.program = released;
    agent_.emplace(home_, stand_in_, flags);
    home_.program = BuildPath("secateur");
  }

  Conversation Open() {
    return Conversation(
        {.tools = standin::SampleTools({"Read", "Workflow", "WebFetch", "ToolSearch"}),
         .prompt = "Task " + std::to_string(++tasks_)});
  }

  std::vector<std::string> ToolsSent(Conversation& talk) {
    EXPECT_EQ(talk.Turn(agent_->To("anthropic"), {.calls = {{"Read"}}}).status, 200);
    EXPECT_TRUE(stand_in_.provider.Last().receipt.question.deferred_tools.empty());
    return stand_in_.provider.Last().receipt.question.tools;
  }

  // What `agents` says of it, once it has answered its latest config.
  std::string Trouble() {
    Json host;
    EXPECT_TRUE(WaitUntil([&] {
      host = home_.OkJson({"agents"}).at("hosts").at(0);
      return TextAt(host, "/runningConfig") == TextAt(host, "/wantedConfig") ||
             TextAt(host, "/error").find("refused") != std::string::npos;
    }));
    return TextAt(host, "/error");
  }

  StandIn stand_in_;
  std::optional<ServerProcess> server_;
  std::optional<AgentProcess> agent_;
  int tasks_ = 0;
};

TEST_F(OldAgentTest, AFieldThatItLacksMakesItCutLessAndAgentsSaysWhich) {
  home_.Ok({"lists", "set", "all", "--remove", "WebFetch"});
  home_.Ok({"lists", "set", "all", "--remove", "Workflow"});
  EXPECT_EQ(Trouble(), "");

  home_.Ok({"lists", "set", "all", "--defer", "WebFetch", "--compact-schemas", "*", "--cache",
            "breakpoints"});
  const std::string trouble = Trouble();
  for (const char* field : {"too old", "defer", "schemas", "cache"}) {
    EXPECT_THAT(trouble, HasSubstr(field));
  }
  Conversation talk = Open();
  EXPECT_THAT(ToolsSent(talk), ElementsAre("Read", "WebFetch", "ToolSearch"));

  // Moving a tool from `remove` to `defer` gives it back.
  home_.Ok({"lists", "set", "all", "--remove", "", "--also-defer", "Workflow"});
  EXPECT_THAT(Trouble(), HasSubstr("defer"));
  Conversation later = Open();
  EXPECT_THAT(ToolsSent(later), ElementsAre("Read", "Workflow", "WebFetch", "ToolSearch"));

  // Its successor knows the field, and still leaves running conversations as they began.
  EXPECT_EQ(agent_->Stop(), 0);
  agent_->Start();
  EXPECT_THAT(ToolsSent(talk), ElementsAre("Read", "WebFetch", "ToolSearch"));
  EXPECT_THAT(ToolsSent(later), ElementsAre("Read", "Workflow", "WebFetch", "ToolSearch"));
  EXPECT_EQ(stand_in_.provider.GetBill().refused_requests, 0);
  EXPECT_TRUE(WaitUntil([&] { return Trouble().empty(); }));
}

TEST_F(OldAgentTest, ItFollowsAListWhoseSelectorItCouldNotRead) {
  home_.Ok({"agents", "label", "old", "team=R&D (Z\u00fcrich)"});
  home_.Ok({"lists", "set", "research", "--hosts", "team=\"R&D (Z\u00fcrich)\"", "--remove",
            "Workflow"});
  EXPECT_EQ(Trouble(), "");
  Conversation talk = Open();
  EXPECT_THAT(ToolsSent(talk), ElementsAre("Read", "WebFetch", "ToolSearch"));
}

TEST_F(OldAgentTest, ItFollowsARolloutAndAHalt) {
  home_.Ok({"rollout", "start", "all", "--remove", "Workflow", "--steps", "host=old:1h,100%"});
  agent_->AwaitList("all", 1);
  EXPECT_EQ(Trouble(), "");
  Conversation talk = Open();
  EXPECT_THAT(ToolsSent(talk), ElementsAre("Read", "WebFetch", "ToolSearch"));
  home_.Ok({"halt"});
  EXPECT_EQ(Trouble(), "");
  Conversation later = Open();
  EXPECT_THAT(ToolsSent(later), ElementsAre("Read", "Workflow", "WebFetch", "ToolSearch"));
}

}  // namespace
}  // namespace secateur::testing
