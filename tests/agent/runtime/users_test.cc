// An agent and its callers as different users of the host.
#include <filesystem>

#include <fmt/format.h>
#include <sys/fsuid.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/api/access.h"
#include "tests/agent/runtime/fixture.h"
#include "tests/support/wire/wire.h"

namespace secateur::testing {
namespace {

using agent::Caller;
using ::testing::HasSubstr;

constexpr uid_t kAda = 1501;
constexpr uid_t kBob = 1502;
constexpr uid_t kService = 61'200;
constexpr uid_t kWebServer = 33;
constexpr uid_t kNobody = 65'534;

TEST(ClassifyTest, APersonsAgentServesThatPersonAndTheSystemsServesAllPeople) {
  const struct {
    std::optional<uid_t> caller;
    uid_t agent;
    Caller want;
  } cases[] = {
      {kAda, kAda, Caller::kOwner},
      {0, kAda, Caller::kOwner},
      {kBob, kAda, Caller::kStranger},
      {kService, kAda, Caller::kStranger},
      {kAda, kService, Caller::kUser},
      {kAda, 0, Caller::kUser},
      {1'234'567'890, kService, Caller::kUser},
      {kWebServer, kService, Caller::kStranger},
      {kService + 1, kService, Caller::kStranger},
      {kNobody, 0, Caller::kStranger},
      {std::nullopt, 0, Caller::kStranger},
  };
  for (const auto& each : cases) {
    EXPECT_EQ(agent::Classify(each.caller, each.agent), each.want)
        << each.caller.value_or(0) << " to " << each.agent;
  }
}

class UsersTest : public AgentTest {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "acting as other users takes root";
    chmod(home_.path().c_str(), 0755);
    Become(kAda);
    if (home_.Cli({"--version"}).exit_code != 0) GTEST_SKIP() << "other users cannot run the build";
  }

  // For the home's next commands.
  void Become(uid_t user) {
    home_.program =
        home_.Write(fmt::format("as-{}", user),
                    fmt::format("#!/bin/sh\nexec setpriv --reuid {0} --regid {0} --clear-groups "
                                "--pdeathsig keep '{1}' \"$@\"\n",
                                user, BuildPath("secateur")));
    chmod(home_.program.c_str(), 0755);
  }

  void StartAs(uid_t user) {
    std::filesystem::create_directory(home_.Path("agent"));
    ASSERT_EQ(chown(home_.Path("agent").c_str(), user, user), 0);
    const Arguments flags = FileFlags();
    chmod(flags[1].c_str(), 0644);
    Become(user);
    agent_.emplace(home_, stand_in_, flags);
  }

  int StatusAs(uid_t user, const std::string& method, const std::string& target) const {
    // A new socket is this user's.
    setfsuid(user);
    Wire caller = Wire::To({"127.0.0.1", agent_->api_port.number()});
    setfsuid(0);
    caller.Send(fmt::format("{} {} HTTP/1.1\r\nHost: localhost\r\n\r\n", method, target));
    return caller.Read().status;
  }

  CliResult HaltAs(uid_t user, const Arguments& flags = {}) {
    Become(user);
    Arguments command{"halt", "--local"};
    command.insert(command.end(), flags.begin(), flags.end());
    return home_.Cli(command);
  }

  bool HaltComesTo(std::string_view halt) const {
    return WaitUntil([&] { return TextAt(agent_->Api("/v1/state"), "/halt") == halt; });
  }

  std::optional<AgentProcess> agent_;
};

TEST_F(UsersTest, RootsHaltOnDiskHaltsAnotherUsersAgent) {
  StartAs(kService);
  const std::string data = home_.Path("agent");
  EXPECT_EQ(HaltAs(0, {"--data", data}).exit_code, 0);
  EXPECT_TRUE(HaltComesTo("HALT_OBSERVE"));
  EXPECT_FALSE(Prunes(*agent_));
  EXPECT_EQ(HaltAs(0, {"--data", data, "--strict"}).exit_code, 0);
  EXPECT_TRUE(HaltComesTo("HALT_STRICT"));
  EXPECT_EQ(HaltAs(0, {"--data", data, "--undo"}).exit_code, 0);
  EXPECT_TRUE(HaltComesTo("HALT_UNSPECIFIED"));
  EXPECT_TRUE(Prunes(*agent_));

  // As 0.1.0's command leaves it.
  chmod(home_.Write("unreadable", "observe\n").c_str(), 0600);
  std::filesystem::rename(home_.Path("unreadable"), data + "/halt");
  EXPECT_TRUE(HaltComesTo("HALT_OBSERVE"));
}

TEST_F(UsersTest, APersonsAgentTakesNoChangeFromAnotherAndShowsNoDefinitions) {
  StartAs(kAda);
  EXPECT_THAT(HaltAs(kBob).err, HasSubstr("only from root, from its own user"));
  EXPECT_TRUE(Prunes(*agent_));
  EXPECT_EQ(StatusAs(kBob, "GET", "/v1/manifests"), 403);
  EXPECT_EQ(StatusAs(kBob, "GET", "/v1/manifest%73"), 403);
  EXPECT_EQ(StatusAs(kBob, "GET", "/v1/usage"), 200);
  EXPECT_EQ(StatusAs(kBob, "GET", "/metrics"), 200);
  EXPECT_EQ(StatusAs(kAda, "GET", "/v1/manifests"), 200);
  EXPECT_EQ(HaltAs(kAda).exit_code, 0);
  EXPECT_FALSE(Prunes(*agent_));
}

TEST_F(UsersTest, TheSystemsAgentServesPeopleWhoCanLiftOnlyTheirOwnHalt) {
  StartAs(kService);
  EXPECT_EQ(StatusAs(kWebServer, "POST", "/v1/halt?mode=strict"), 403);
  EXPECT_EQ(StatusAs(kNobody, "GET", "/v1/manifests"), 403);
  EXPECT_EQ(StatusAs(kAda, "GET", "/v1/manifests"), 200);

  EXPECT_EQ(HaltAs(kAda).exit_code, 0);
  EXPECT_EQ(HaltAs(kBob).exit_code, 0);
  EXPECT_THAT(HaltAs(kBob, {"--undo"}).err, HasSubstr("another user has halted"));
  EXPECT_FALSE(Prunes(*agent_));
  EXPECT_EQ(HaltAs(kAda, {"--undo"}).exit_code, 0);
  EXPECT_TRUE(Prunes(*agent_));

  EXPECT_EQ(HaltAs(0).exit_code, 0);
  EXPECT_NE(HaltAs(kAda, {"--undo"}).exit_code, 0);
  EXPECT_FALSE(Prunes(*agent_));
}

}  // namespace
}  // namespace secateur::testing
