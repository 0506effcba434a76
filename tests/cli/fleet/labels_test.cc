// Labels from files, and hosts that leave, on the real binary.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/harness/harness.h"

namespace secateur::testing {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class LabelsTest : public ::testing::Test {
 protected:
  std::unique_ptr<AgentProcess> Join(const std::string& name) {
    Arguments flags = join_flags_;
    flags.insert(flags.end(), {"--name", name});
    auto agent = std::make_unique<AgentProcess>(home_, stand_in_, flags, name + "-data");
    EXPECT_TRUE(WaitUntil([&] { return Count("host=" + name, "connected") == 1; }));
    return agent;
  }

  size_t Count(const std::string& selector, const std::string& only = "") {
    Arguments arguments = {"agents", "--hosts", selector};
    if (!only.empty()) arguments.insert(arguments.end(), {"--only", only});
    return home_.OkJson(arguments).at("hosts").as_array().size();
  }

  CliResult Import(const std::string& text, const Arguments& flags = {}) {
    home_.Write("f.csv", text);
    Arguments arguments = {"agents", "label", "--from", "f.csv"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return home_.Cli(arguments);
  }

  Home home_;
  StandIn stand_in_;
  ServerProcess server_{home_};
  const Arguments join_flags_ = server_.JoinFlags();
};

TEST_F(LabelsTest, AnExportWorksAsItIsAndLabelsAHostBeforeItJoins) {
  const auto alice = Join("alice-mbp");
  const CliResult imported = Import(
      "Computer Name,Cost Center,Team\n"
      "ALICE-MBP.local,R&D,Plattform (Köln)\n"
      "build-7,O'Neil,\"Sales, \"\"EMEA\"\"\"\n");
  EXPECT_THAT(imported.out, AllOf(HasSubstr("of 1 host"), HasSubstr("to join: build-7")))
      << imported.err;
  EXPECT_EQ(Count("cost-center=R&D,team=\"Plattform (Köln)\""), 1);
  EXPECT_THAT(home_.Ok({"agents", "waiting"}), HasSubstr("cost-center=O'Neil"));

  const auto build = Join("Build-7.local");
  EXPECT_EQ(TextAt(home_.OkJson({"agents", "show", "build-7"}), "/host/labels/team"),
            R"(Sales, "EMEA")");
  EXPECT_EQ(Count(R"(team in (x, 'Sales, "EMEA"'))"), 1);
  EXPECT_THAT(home_.Ok({"agents", "waiting"}), HasSubstr("No labels are waiting"));
}

TEST_F(LabelsTest, FindsTheTableHoweverItIsSaved) {
  const auto agent = Join("a");
  const std::pair<const char*, Arguments> kFiles[] = {
      {"sep=|\r\nhost|Cost Center\r\na|{}\r\n", {}},
      {"Assets, as of today\n;\n\nCost Center;Hostname;\n;;\n\"{}\";a;\n", {}},
      {"Assets\t\t\n\nName\tCost Center\tSite\nA\t{}\t\n", {}},
      {"Cost Center,Asset Tag\n\xC2\xA0{} ,a\n", {"--host-column", "asset tag"}},
  };
  int round = 0;
  for (const auto& [form, flags] : kFiles) {
    const std::string value = fmt::format("x {}", ++round);
    const CliResult result = Import(fmt::format(fmt::runtime(form), value), flags);
    EXPECT_EQ(Count("cost-center=" + value), 1) << form << result.err;
  }
}

TEST_F(LabelsTest, OneRunShowsEveryErrorAndChangesNothing) {
  const auto upper = Join("MAC");
  const auto mixed = Join("Mac");
  EXPECT_THAT(
      Import("host,team\nMAC,red\nMAC,blue\n\nb,red,extra\n,red\nc,\"x\ny\"\nmac,red\n").err,
      AllOf(HasSubstr("f.csv:3: host MAC has other labels on line 2"),
            HasSubstr("f.csv:5: `extra` is in a column that has no name"),
            HasSubstr("f.csv:6: it names no host"), HasSubstr("f.csv:7: label team"),
            HasSubstr("host mac may be MAC or Mac")));
  const std::pair<std::string, const char*> kCases[] = {
      {"MAC,red\nMac,blue\n", "the first line must name the columns"},
      {"Employee,Asset\nAda,MAC\n", "--host-column"},
      {"host,team\nMAC,red\nb,red\nB.local,blue\n", "b and B.local are both host b"},
      {"host,team\nAda's laptop,red\n", "no host `Ada's laptop`, and none can join so"},
      {"host,team\na,\"red\n", "f.csv:2: a quote is never closed"},
      {"host,team\na,K\xF6ln\n", "f.csv:2: not UTF-8: its encoding"},
      {std::string("\xFF\xFEh\0o\0", 6), "UTF-16"},
  };
  for (const auto& [text, cause] : kCases) EXPECT_THAT(Import(text).err, HasSubstr(cause));
  EXPECT_EQ(Count("team"), 0);
  EXPECT_THAT(home_.Ok({"agents", "waiting"}), HasSubstr("No labels are waiting"));
}

TEST_F(LabelsTest, PointsOutValuesThatDifferOnlyInLetterCase) {
  const auto agent = Join("a");
  EXPECT_EQ(home_.Cli({"agents", "label", "a", "team=payments"}).err, "");
  EXPECT_THAT(Import("host,team\nb,Payments\n").err,
              HasSubstr("team=Payments and team=payments differ"));
  EXPECT_THAT(home_.Ok({"agents", "forget", "B"}), HasSubstr("Dropped the labels"));
  EXPECT_EQ(Import("host,team\na,Payments\n").err, "");
}

TEST_F(LabelsTest, RevokeAsksBeforeASharedTokenGoes) {
  const auto leaver = Join("leaver");
  const auto stayer = Join("stayer");
  for (const char* answer : {"", "n\n"}) {
    const CliResult refused = home_.Cli({"agents", "revoke", "leaver"}, answer);
    EXPECT_NE(refused.exit_code, 0);
    EXPECT_THAT(refused.err,
                AllOf(HasSubstr("which 2 hosts joined with"), HasSubstr("agents forget")));
  }
  EXPECT_EQ(Count("host"), 2);
  EXPECT_THAT(home_.Cli({"agents", "revoke", "leaver"}, "y\n").out,
              HasSubstr("Revoked its join token"));
  EXPECT_EQ(Count("host"), 1);
}

TEST_F(LabelsTest, AForgottenHostIsGoneUntilItComesBack) {
  auto agent = Join("old");
  EXPECT_THAT(home_.Cli({"agents", "forget", "old"}).err, HasSubstr("is connected"));
  agent.reset();
  ASSERT_TRUE(WaitUntil([&] { return Count("host", "away") == 1; }));
  home_.Ok({"agents", "forget", "old"});
  EXPECT_EQ(Count("host"), 0);
  EXPECT_EQ(TextAt(home_.OkJson({"agents", "--all"}), "/hosts/0/state"), "HOST_STATE_GONE");
  EXPECT_THAT(home_.Ok({"audit-log"}), AllOf(HasSubstr("host.forget"), Not(HasSubstr("revoke"))));
  agent = Join("old");
  agent.reset();
  EXPECT_TRUE(WaitUntil([&] { return Count("host", "away") == 1; }));
}

}  // namespace
}  // namespace secateur::testing
