#include <filesystem>

#include <absl/time/clock.h>
#include <sqlite3.h>

#include "cli/tools/proposal.h"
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

std::string Reads(int64_t count) {
  std::string rows;
  for (int64_t i = 0; i < count; ++i) rows += CallRow(fmt::format("read-{}", i), "Read");
  return rows;
}

void Execute(const std::string& file, const std::string& sql) {
  sqlite3* database = nullptr;
  sqlite3_open(file.c_str(), &database);
  EXPECT_EQ(sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK) << sql;
  sqlite3_close(database);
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

  const Json month = home.OkJson({"tools", "scan", "--force", "--keep", "cron*"});
  EXPECT_EQ(Print(month.at("calls")), R"({"Agent":1,"Read":3,"WebFetch":1})");
  EXPECT_EQ(IntAt(month, "/damagedLines"), 0);
  EXPECT_THAT(
      Print(month.at("remove")),
      AllOf(HasSubstr("LSP"), HasSubstr("Workflow"), Not(HasSubstr("WebFetch")),
            Not(HasSubstr("SendMessage")), Not(HasSubstr("Cron")), Not(HasSubstr("Write"))));
  EXPECT_THAT(home.Ok({"tools", "scan", "--all", "--force"}),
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
  home.Write(".claude/projects/p/a.jsonl", Reads(scan::kLeastCalls));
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
  Execute(home.Path("opencode.db"), Contents(data + "opencode/opencode.db.sql"));
  const auto scan = [&](const std::string& client) {
    return home.OkJson({"tools", "scan", "--all", "--force", "--client", client, "--dir",
                        client == "opencode" ? home.path() : data + client});
  };
  for (const char* client : {"claude-code", "codex", "gemini-cli", "opencode"}) {
    EXPECT_EQ(Print(scan(client).at("unknownFiles")), "[]");
  }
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

TEST(ScanTest, ProposesNothingFromAHandfulOfCalls) {
  Home home;
  home.Write(".claude/projects/p/a.jsonl", Reads(scan::kLeastCalls - 1));
  const std::string config = home.Write("host.yaml", HostFileWith("{keep: [Web*]}"));
  EXPECT_THAT(home.Ok({"tools", "scan", "--write", config}), HasSubstr("only 99 calls"));
  EXPECT_EQ(Contents(config), HostFileWith("{keep: [Web*]}"));
  home.Write(".claude/projects/p/b.jsonl", CallRow("last", "Read"));
  EXPECT_THAT(home.Ok({"tools", "scan", "--write", config}),
              HasSubstr("the file keeps them: WebFetch, WebSearch\n"));
}

Json Forced(Home& home, const std::string& client) {
  Json report = home.OkJson({"tools", "scan", "--force", "--client", client});
  EXPECT_EQ(Print(report.at("unknownFiles")), "[]");
  return report;
}

TEST(ScanTest, ReadsEachOfOpencodesStores) {
  Home home;
  const std::string database = home.Write(".local/share/opencode/opencode.db", "");
  const int64_t now = absl::ToUnixMillis(absl::Now());
  Execute(database, fmt::format(R"(
    CREATE TABLE part(time_created, data);
    CREATE TABLE session_message(type, time_created, data);
    INSERT INTO part VALUES ({0}, '{{"type":"tool","tool":"read","callID":"1"}}'),
                            (1, '{{"type":"tool","tool":"question","callID":"2"}}');
    INSERT INTO session_message VALUES ('assistant', {0}, '{{"content":[{{"type":"text"}},
      {{"type":"tool","id":"1","name":"read"}}, {{"type":"tool","id":"3","name":"webfetch"}},
      {{"type":"tool","id":"4","name":"subagent"}}]}}'))",
                                now));
  const auto expect = [&](const char* calls, const char* remove) {
    const Json report = Forced(home, "opencode");
    EXPECT_EQ(Print(report.at("calls")), calls);
    EXPECT_EQ(Print(report.at("remove")), remove);
  };
  expect(R"({"read":1,"subagent":1,"webfetch":1})",
         R"(["question","todoread","todowrite","websearch"])");

  Execute(database, "DROP TABLE part");
  constexpr std::string_view kPart =
      "{{\n  \"type\": \"tool\", \"tool\": \"{0}\", \"callID\": \"{0}\",\n"
      "  \"state\": {{\"time\": {{\"start\": {1}}}}}\n}}";
  home.Write(".local/share/opencode/storage/part/msg_1/prt_1.json",
             fmt::format(kPart, "todowrite", now));
  home.Write(".local/share/opencode/storage/part/msg_1/prt_2.json",
             fmt::format(kPart, "question", 1));
  home.Write(".local/share/opencode/worktree/project/fixture.db", "not ours");
  home.environment["OPENCODE_DB"] = "work.sqlite";
  Execute(
      home.Path(".local/share/opencode/work.sqlite"),
      R"(CREATE TABLE part(data); INSERT INTO part VALUES ('{"type":"tool","tool":"websearch"}'))");
  expect(R"({"read":1,"subagent":1,"todowrite":1,"webfetch":1,"websearch":1})", R"(["question"])");

  Execute(database,
          "CREATE TABLE session_message_v3(body); INSERT INTO session_message_v3 VALUES (1)");
  EXPECT_THAT(home.Cli({"tools", "scan", "--client", "opencode"}).err, HasSubstr("opencode.db"));
}

TEST(ScanTest, ReadsGeminiClisWholeFilesBesideItsLines) {
  Home home;
  const auto message = [](const char* tool, int days_ago = 0) {
    return fmt::format(
        R"({{"id":"m","timestamp":"{1}","type":"gemini","toolCalls":[{{"id":"{0}","name":"{0}"}}]}})",
        tool, absl::FormatTime(absl::Now() - absl::Hours(24 * days_ago)));
  };
  const std::string header = R"({"sessionId":"s","projectHash":"p")";
  home.Write(".gemini/tmp/p/chats/session-1.json",
             header + ",\n\"messages\": [\n" + message("web_fetch") + ",\n" +
                 message("save_memory", 40) + ",\n" + message("read_file") + "]\n}");
  home.Write(".gemini/tmp/p/chats/session-1.jsonl", header + "}\n" + message("read_file") + "\n" +
                                                        R"({"$set":{"messages":[)" +
                                                        message("write_todos") + "]}}\n");
  home.Write(".gemini/tmp/logs/chats/s/sub.jsonl", header + "}\n" + message("glob"));
  home.Write(".cache/.gemini/tmp/p/chats/session-2.jsonl",
             header + "}\n" + message("invoke_agent"));
  home.Write(".gemini/tmp/p/logs.json", "[]");
  home.Write(".gemini/tmp/p/logs/session-1.jsonl", "{}\n");
  const Json report = Forced(home, "gemini-cli");
  EXPECT_EQ(Print(report.at("calls")),
            R"({"glob":1,"invoke_agent":1,"read_file":1,"web_fetch":1,"write_todos":1})");
  EXPECT_EQ(Print(report.at("remove")), R"(["enter_plan_mode","google_web_search","save_memory"])");
}

TEST(ScanTest, SparesWhatCodexCallsInAnyWay) {
  Home home;
  home.Write(".codex/sessions/rollout-1.jsonl", R"j({"id":"s","instructions":null}
{"type":"function_call","name":"update_goal","call_id":"1"}
)j");
  home.Write(".codex/sessions/rollout-2.jsonl",
             R"j({"type":"response_item","payload":{"type":"web_search_call"}}
{"type":"response_item","payload":{"type":"function_call","namespace":"mcp__chat","name":"send_message","call_id":"2"}}
{"type":"response_item","payload":{"type":"custom_tool_call","name":"exec","call_id":"3","input":"tools['wait_agent']()"}}
)j");
  const Json report = Forced(home, "codex");
  EXPECT_EQ(Print(report.at("calls")),
            R"({"exec":1,"mcp__chat__send_message":1,"update_goal":1,"web_search":1})");
  // In a list, `send_message` would also take the MCP server's tool of that name.
  EXPECT_THAT(Print(report.at("remove")),
              AllOf(HasSubstr("create_goal"), Not(HasSubstr("send_message")),
                    Not(HasSubstr("wait_agent"))));
}

TEST(ScanTest, SparesWhatClaudeCodeRecordsOutOfTheUsualPlace) {
  Home home;
  home.Write(".config/claude/projects/p/a.jsonl",
             CallRow("1", "KillShell") + CallRow("2", "Workflow").substr(0, 150) + "\n" +
                 R"({"type":"progress","data":{"message":)" +
                 CallRow("3", "LSP").substr(0, CallRow("3", "LSP").size() - 1) + "}}\n");
  home.Write(".claude/projects/p/a/tool-results/1.txt", CallRow("4", "WebFetch"));
  home.Write(".claude/projects/p/sessions-index.json", "{}");
  home.Write(".claude/projects/p/empty.jsonl", "");
  EXPECT_THAT(Print(Forced(home, "claude-code").at("remove")),
              AllOf(HasSubstr("WebFetch"), Not(HasSubstr("LSP")), Not(HasSubstr("Workflow")),
                    Not(HasSubstr("TaskStop"))));
}

TEST(ScanTest, RefusesBesideAFileOfAnUnknownForm) {
  const std::tuple<const char*, const char*, std::string> kFiles[] = {
      {"claude-code", ".claude/projects/p/b.jsonl.gz",
       codec::Encode(codec::Coding::kGzip, Reads(1))},
      {"claude-code", ".claude/projects/p/b.jsonl", R"({"version":9,"calls":["WebFetch"]})"},
      {"claude-code", ".claude/projects/p/b.json", "[" + CallRow("1", "WebFetch") + "]"},
      {"claude-code", ".claude/projects/sessions.sqlite", "SQLite format 3"},
      {"codex", ".codex/sessions/rollout-1.pb", "?"},
      {"gemini-cli", ".gemini/tmp/p/chats/session-1.bin", "?"},
      {"gemini-cli", ".gemini/tmp/p/chats/session-1.json", R"({"sessionId":"s","messages":[)"},
  };
  for (const auto& [client, file, contents] : kFiles) {
    Home home;
    home.Write(".claude/projects/p/a.jsonl", Reads(scan::kLeastCalls));
    const std::string path = home.Write(file, contents);
    const CliResult result =
        home.Cli({"tools", "scan", "--client", client, "--write", "host.yaml"});
    EXPECT_THAT(result.out, HasSubstr("nothing is proposed")) << file;
    EXPECT_THAT(result.err, HasSubstr(path));
    EXPECT_FALSE(std::filesystem::exists(home.Path("host.yaml")));
  }
}

}  // namespace
}  // namespace secateur::testing
