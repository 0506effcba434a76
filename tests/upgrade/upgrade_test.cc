// What 0.1.0 stored opens whole. Only `./dev test upgrade` has that program; other runs use a
// folder that it filled. To make that again, name the archive in SECATEUR_WRITE_FIXTURE.
#include <cstdlib>

#include "tests/support/postgres/postgres.h"
#include "tests/support/status.h"
#include "tests/upgrade/old_fleet.h"

namespace secateur::testing {
namespace {

using standin::Conversation;
using ::testing::ElementsAre;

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

}  // namespace
}  // namespace secateur::testing
