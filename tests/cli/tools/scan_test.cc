#include <absl/time/clock.h>
#include <sqlite3.h>

#include "common/codec/encoder.h"
#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using standin::Print;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string CallRow(std::string_view id, std::string_view tool, int days_ago = 0,
                    const std::string& input = "") {
  return fmt::format(R"({{"type":"assistant","timestamp":"{}","message":{{"content":[)"
                     R"({{"type":"tool_use","id":"{}","name":"{}","input":{{"text":"{}"}}}}]}}}})"
                     "\n",
                     absl::FormatTime(absl::Now() - absl::Hours(24 * days_ago)), id, tool, input);
}

TEST(ScanTest, CountsEachCallOnceWithinTheWindow) {
  Home home;
  const std::string calls = CallRow("1", "Read") + CallRow("2", "Agent") + CallRow("3", "LSP", 40);
  home.Write(".claude/projects/p/a.jsonl", "\xEF\xBB\xBF" + calls);
  home.Write(".claude/projects/p/fork.jsonl",
             calls + CallRow("4", "Read", 0, std::string(1 << 20, 'x')) +
                 CallRow("5", "Read", 0, R"(\"type\":\"tool_use\",\"name\":\"Workflow\" \ud83d)") +
                 CallRow("6", "Workflow").substr(0, 150));
  home.Write(".claude/projects/p/a/subagents/agent-1.jsonl", CallRow("7", "WebFetch"));

  const Json month = home.OkJson({"tools", "scan", "--keep", "cron*"});
  EXPECT_EQ(Print(month.at("calls")), R"({"Agent":1,"Read":3,"WebFetch":1})");
  EXPECT_EQ(IntAt(month, "/damagedLines"), 0);
  EXPECT_THAT(
      Print(month.at("remove")),
      AllOf(HasSubstr("LSP"), HasSubstr("Workflow"), Not(HasSubstr("WebFetch")),
            Not(HasSubstr("SendMessage")), Not(HasSubstr("Cron")), Not(HasSubstr("Write"))));
  EXPECT_THAT(home.Ok({"tools", "scan", "--all"}),
              AllOf(HasSubstr("all time"), Not(HasSubstr("LSP"))));
  EXPECT_THAT(home.Cli({"tools", "scan", "--days", "0"}).err, HasSubstr("use --all"));
}

TEST(ScanTest, ACallCountsOnceHoweverTheFilesAreSharedOut) {
  Home home;
  std::string calls;
  for (int id = 0; id < 2000; ++id) calls += CallRow(std::to_string(id), id % 2 ? "Read" : "Bash");
  for (int fork = 0; fork < 20; ++fork) {
    home.Write(fmt::format(".claude/projects/p/{}.jsonl", fork),
               calls + CallRow(fmt::format("own-{}", fork), "LSP"));
  }
  const Json report = home.OkJson({"tools", "scan"});
  EXPECT_EQ(Print(report.at("calls")), R"({"Bash":1000,"LSP":20,"Read":1000})");
  EXPECT_EQ(IntAt(report, "/transcripts"), 20);
}

TEST(ScanTest, ProposesAndWritesNothingWithoutEvidence) {
  Home home;
  EXPECT_THAT(home.Ok({"tools", "scan"}), HasSubstr("No transcripts"));
  home.Write(".claude/projects/p/a.jsonl", CallRow("1", "Read", 40));
  const std::string config = home.Write("host.yaml", HostFileWith("{remove: [Mine]}"));
  EXPECT_THAT(home.Ok({"tools", "scan", "--write", config}), HasSubstr("nothing is proposed"));
  EXPECT_EQ(Contents(config), HostFileWith("{remove: [Mine]}"));
}

TEST(ScanTest, WhatItPrintsIsAHostsFileThatWriteLeavesAlone) {
  Home home;
  home.Write(".claude/projects/p/a.jsonl", CallRow("1", "Read"));
  const std::string printed = home.Ok({"tools", "scan"});
  const std::string config = home.Write("host.yaml", printed);
  EXPECT_THAT(home.Ok({"tools", "scan", "--write", config}), HasSubstr("up to date"));
  EXPECT_THAT(home.Ok({"tools", "scan", "--write", config, "--keep", "Workflow"}),
              HasSubstr("No longer removed: Workflow"));
  EXPECT_EQ(Contents(config), printed.substr(0, printed.rfind(", Workflow")) + "]\n");
}

TEST(ScanTest, ReadsCodexSessionsThatAreCompressedOrArchived) {
  Home home;
  const auto rows = [](const std::string& tool) {
    std::string text;
    for (int i = 0; i < 5000; ++i) {
      text += fmt::format(R"({{"type":"response_item","payload":{{"type":"function_call",)"
                          R"("name":"{}","call_id":"{}"}}}})"
                          "\n",
                          tool, i);
    }
    return text;
  };
  const std::string packed = codec::Encode(codec::Coding::kZstd, rows("spawn_agent"));
  home.Write(".codex/sessions/2027/a.jsonl.zst", packed);
  home.Write(".codex/archived_sessions/b.jsonl", rows("create_goal"));
  EXPECT_EQ(Print(home.OkJson({"tools", "scan", "--client", "codex"}).at("calls")),
            R"({"create_goal":5000,"spawn_agent":5000})");
  home.Write(".codex/sessions/2027/a.jsonl.zst", packed.substr(0, packed.size() / 2));
  EXPECT_THAT(home.Cli({"tools", "scan", "--client", "codex"}).err, HasSubstr("cut short"));
}

TEST(ScanTest, ReadsWhatRealClientsWrote) {
  Home home;
  const std::string data = SourcePath("tests/data/transcripts/");
  sqlite3* database = nullptr;
  sqlite3_open(home.Path("opencode.db").c_str(), &database);
  ASSERT_EQ(sqlite3_exec(database, Contents(data + "opencode/opencode.db.sql").c_str(), nullptr,
                         nullptr, nullptr),
            SQLITE_OK);
  sqlite3_close(database);
  const auto scan = [&](const std::string& client) {
    return home.OkJson({"tools", "scan", "--all", "--client", client, "--dir",
                        client == "opencode" ? home.path() : data + client});
  };
  const Json claude = scan("claude-code");
  EXPECT_EQ(Print(claude.at("calls")), R"({"Agent":1,"Bash":1,"Read":2})");
  EXPECT_EQ(Print(claude.at("suggestions")), R"(["Skill"])");
  EXPECT_GT(IntAt(claude, "/tokens/Workflow"), 1000);
  EXPECT_EQ(Print(scan("codex").at("calls")),
            R"({"exec":1,"exec_command":2,"mcp__filesystem__list_directory":1})");
  EXPECT_EQ(Print(scan("gemini-cli").at("calls")),
            R"({"mcp_filesystem_list_directory":1,"read_file":2})");
  EXPECT_EQ(Print(scan("opencode").at("calls")), R"({"filesystem_list_directory":1,"read":1})");
}

}  // namespace
}  // namespace secateur::testing
