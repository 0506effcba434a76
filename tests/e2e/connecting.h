#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {

// A user whose clients are shell scripts in ~/bin.
class ConnectingTest : public ::testing::Test {
 protected:
  ConnectingTest() {
    // The machine's own PATH may have real clients on it. The scripts need only its curl.
    Install("curl", "PATH='" + home_.environment["PATH"] + "' exec curl \"$@\"");
    home_.environment["PATH"] = home_.Path("bin") + ":/usr/bin:/bin";
  }

  void Install(const std::string& command, const std::string& script) const {
    std::filesystem::permissions(home_.Write("bin/" + command, "#!/bin/sh\n" + script + "\n"),
                                 std::filesystem::perms::owner_all);
  }

  // What a command line prints in a new login shell.
  std::string InShell(const std::string& line) const {
    Process shell({"/bin/sh", "-c", "[ ! -f .profile ] || . ./.profile; " + line},
                  home_.environment, home_.path());
    EXPECT_EQ(shell.Wait(), 0) << shell.Err();
    return shell.Out();
  }

  // The codes of the doctor's findings at that level.
  std::vector<std::string> Doctor(std::string_view level = "problem") const {
    const CliResult result = home_.Cli({"doctor", "--json"});
    const Json report = *standin::Parse(result.out);
    EXPECT_EQ(result.exit_code == 0, report.at("healthy").as_bool());
    std::vector<std::string> codes;
    for (const Json& finding : report.at("findings").as_array()) {
      if (TextAt(finding, "/level") == level) codes.push_back(TextAt(finding, "/code"));
    }
    return codes;
  }

  const standin::Request opening_ =
      standin::Conversation({.tools = standin::SampleTools({"Read", "Workflow"})}).Next();
  Home home_;
  StandIn stand_in_;
};

}  // namespace secateur::testing
