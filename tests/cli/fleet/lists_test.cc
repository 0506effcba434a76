// What the commands on lists, rollouts and autopilot print, on the real binary.

#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class ListCommandsTest : public ::testing::Test {
 protected:
  Home home_;
  ServerProcess server_{home_};
};

TEST_F(ListCommandsTest, EachFieldGoesFromItsFlagToTheFileAndBack) {
  home_.Ok({"lists", "set", "l", "--defer", "Workflow", "--also-defer", "mcp__*",
            "--compact-schemas", "*", "--cache", "Breakpoints,keep-warm", "--clients", "claude"});
  home_.Ok(
      {"autopilot", "on", "l", "--every", "3d", "--window", "Mon-Thu", "--tz", "Europe/Berlin"});
  const std::string file = home_.Ok({"export"});
  EXPECT_THAT(
      file, AllOf(HasSubstr("defer: [Workflow"), HasSubstr("schemas:"), HasSubstr("[claude-code]"),
                  HasSubstr("cache: [breakpoints, keep-warm]"), HasSubstr("Europe/Berlin")));
  home_.Write("fleet.yaml", file);
  EXPECT_THAT(home_.Ok({"diff", "-f", "fleet.yaml"}), HasSubstr("matches the file"));
  EXPECT_THAT(home_.Ok({"lists"}), HasSubstr("DEFER"));
  EXPECT_THAT(home_.Ok({"autopilot", "status"}), HasSubstr("every 3d, Mon-Thu in Europe/Berlin"));
  home_.Ok({"autopilot", "off", "l"});
  EXPECT_THAT(home_.Ok({"export"}), Not(HasSubstr("autopilot")));
  EXPECT_THAT(home_.Cli({"lists", "set", "l", "--cache", "warm"}).err,
              HasSubstr("not one of breakpoints"));
}

TEST_F(ListCommandsTest, ARolloutIsListedSteeredByItsStepAndShownInTheHistory) {
  EXPECT_THAT(home_.Ok({"rollout", "start", "l", "--remove", "mcp__notion", "--steps",
                        "observe:1h,50%:1h,100%"}),
              HasSubstr("warning: remove: mcp__notion matches no tool"));
  EXPECT_THAT(home_.Ok({"lists"}), ContainsRegex("l +rollout 1"));
  const Arguments promote = {"rollout", "promote", "--id", "1", "--if-step", "1"};
  home_.Ok(promote);
  EXPECT_THAT(home_.Cli(promote).err, HasSubstr("is at step 2, not 1"));
  EXPECT_THAT(home_.Ok({"lists", "set", "l", "--also-remove", "B", "--dry-run"}),
              HasSubstr("would be refused: list l is in rollout 1"));
  home_.Ok({"rollout", "cancel"});
  EXPECT_THAT(home_.Ok({"lists", "history", "l"}), ContainsRegex("cancelled .*remove mcp__notion"));
}

TEST_F(ListCommandsTest, ARolloutStartsOnlyOnTheListThatItsDryRunSaw) {
  const auto preview = [&] {
    const std::string text = home_.Ok({"rollout", "start", "l", "--remove", "A", "--dry-run"});
    constexpr std::string_view kFlag = "--if-version ";
    const size_t start = text.find(kFlag) + kFlag.size();
    const std::string version = text.substr(start, text.find(' ', start) - start);
    return Arguments{"rollout", "start", "l", "--remove", "A", "--if-version", version};
  };
  const Arguments stale = preview();
  home_.Ok({"lists", "set", "l", "--remove", "B"});
  EXPECT_THAT(home_.Cli(stale).err, HasSubstr("have changed since that preview"));
  EXPECT_THAT(home_.Ok(preview()), HasSubstr("- remove B"));
}

}  // namespace
}  // namespace secateur::testing
