#include "tests/upgrade/old_fleet.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/time/clock.h>

#include "agent/runtime/agent.h"
#include "agent/storage/database.h"
#include "common/base/status.h"
#include "tests/server/support/world.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using standin::Conversation;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kSettings = "{\n  \"theme\": \"dark\"\n}\n";
constexpr const char* kEverything = "usage --from 2020-01-01 --to 2099-01-01 --resolution total";

Arguments Words(const std::string& line) { return absl::StrSplit(line, ' '); }

Json Expected(const Home& home) {
  return Must(standin::Parse(Contents(home.Path("expected.json"))));
}

// A newer version may say more, but nothing else.
void ExpectSays(const Json& now, const Json& before, const std::string& path) {
  if (before.is_object() && now.is_object()) {
    for (const auto& member : before.as_object()) {
      const std::string key(member.key());
      ExpectSays(standin::At(now, key), member.value(), fmt::format("{}/{}", path, key));
    }
  } else if (before.is_array() && standin::Items(now).size() == before.as_array().size()) {
    for (size_t i = 0; i < before.as_array().size(); ++i) {
      ExpectSays(now.at(i), before.at(i), fmt::format("{}/{}", path, i));
    }
  } else {
    EXPECT_EQ(standin::Print(now), standin::Print(before)) << path;
  }
}

// Drops what changes with the time of asking.
void KeepLasting(Json& value) {
  if (value.is_array()) {
    for (Json& item : value.as_array()) KeepLasting(item);
  }
  if (!value.is_object()) return;
  for (const char* key : {"notes", "lateHosts", "hostCount", "convergedHosts", "gate", "change",
                          "nextStepTime", "bakeStartTime", "time"}) {
    value.as_object().erase(key);
  }
  if (standin::At(value, "hosts").is_number()) value.as_object().erase("hosts");
  for (auto& member : value.as_object()) KeepLasting(member.value());
}

// As a second host, whose uplink runs in this process.
void ReportAMonth(const Home& home, const Arguments& join_flags) {
  const TempFolder folder;
  const auto database = Must(agent::OpenAgentDatabase(folder.path()));
  agent::Outbox outbox(*database, folder.path(), absl::Now, /*epoch=*/1);
  Must(outbox.Start());
  const auto uplink = Must(agent::Uplink::Start(
      {.server = join_flags[1], .token = join_flags[3], .name = "runner"}, folder.path(), outbox,
      {.apply = [](const v1::Config&) { return absl::OkStatus(); }}, absl::Now));
  Must(database->Write([&](sql::Connection& db) {
    for (int step = 1; step <= 30 * 4; ++step) {
      Must(outbox.Add(db, OneRequest(absl::Now() - absl::Hours(6 * step), 1000 + step,
                                     fmt::format("model-{}", step % 3))));
    }
    return absl::OkStatus();
  }));
  Must(uplink->Flush(absl::Minutes(1)));
  EXPECT_EQ(IntAt(home.OkJson(Words(kEverything)), "/totals/requests"), 30 * 4);
}

std::vector<std::string> ToolsSent(const ProxyService& agent, const StandIn& stand_in) {
  Conversation talk({.tools = standin::SampleTools({"Read", "Workflow", "WebFetch"}, 200),
                     .prompt = "Another task."});
  EXPECT_EQ(talk.Turn(agent.To("anthropic"), {}).status, 200);
  return stand_in.provider.Last().receipt.question.tools;
}

}  // namespace

void Tar(const Home& home, const Arguments& arguments) {
  Arguments argv{"/usr/bin/env", "tar"};
  argv.insert(argv.end(), arguments.begin(), arguments.end());
  Process tar(argv, home.environment, home.path());
  ASSERT_EQ(tar.Wait(), 0) << tar.Err();
}

void FillFleet(Home& home, const Arguments& server_flags) {
  StandIn stand_in;
  ServerProcess server(home, server_flags);
  ReportAMonth(home, server.JoinFlags({"--label", "env=ci"}));
  home.Ok(Words("lists set laptops --hosts env=dev --remove Workflow --keep Read"));
  home.Ok(Words("lists set trial --hosts env=ci --mode observe --remove mcp__* --compact-enums *"));
  home.Ok(Words("tokens create --role viewer --name reports"));
  home.Ok(Words("tokens create --role operator --name leaver"));
  home.Ok(Words("tokens revoke leaver"));
  Arguments flags = server.JoinFlags({"--label", "env=dev"});
  flags.insert(flags.end(), {"--name", "laptop"});
  AgentProcess agent(home, stand_in, flags);
  agent.AwaitList("laptops", 1);

  Conversation talk({.tools = standin::SampleTools({"Read", "Workflow", "WebFetch"}, 200)});
  ASSERT_EQ(talk.Turn(agent.To("anthropic"), {.calls = {{"Read"}}}).status, 200);
  home.Ok(Words("lists set laptops --remove WebFetch"));
  agent.AwaitList("laptops", 2);
  home.Ok(Words("rollout start trial --also-remove Cron --steps 50%:3650d,100%"));
  ASSERT_TRUE(WaitUntil(
      [&] { return home.Ok(Words("rollout status")).find("running") != std::string::npos; }));

  const std::string month =
      fmt::format("usage --from {} --to {} --resolution day --group ",
                  absl::FormatTime("%F", absl::Now() - absl::Hours(32 * 24), absl::UTCTimeZone()),
                  absl::FormatTime("%F", absl::Now() + absl::Hours(24), absl::UTCTimeZone()));
  standin::Object answers;
  for (const std::string& command : std::vector<std::string>{
           month + "host", month + "model", month + "label:env", "lists", "lists history laptops",
           "tokens", "rollout status", "audit-log --actor admin"}) {
    KeepLasting(answers[command] = home.OkJson(Words(command)));
  }
  const int64_t reported = IntAt(home.OkJson(Words(kEverything)), "/totals/costMicros");
  const int64_t billed = stand_in.provider.GetBill().Micros();
  ASSERT_EQ(server.Stop(), 0);

  const standin::Request request = talk.Next({.calls = {{"Read"}}});
  ASSERT_EQ(agent.To("anthropic")(request).status, 200);
  ASSERT_THAT(stand_in.provider.Last().receipt.question.tools, ElementsAre("Read", "WebFetch"));
  ASSERT_GT(stand_in.provider.Last().receipt.question.thinking_blocks, 0);
  standin::Object headers;
  for (const auto& [name, value] : request.headers) headers[name] = value;

  home.Write(".claude/settings.json", kSettings);
  home.Ok({"connect", "claude"});
  ASSERT_THAT(Contents(home.Path(".claude/settings.json")), HasSubstr(agent.proxy_port.address()));
  const Json own_usage = agent.Api("/v1/usage?window=1d");
  ASSERT_EQ(agent.Stop(), 0);

  home.Write("expected.json",
             standin::Print(standin::Object{
                 {"time", absl::ToUnixSeconds(absl::Now())},
                 {"home", home.path()},
                 {"answers", answers},
                 {"costMicros", reported + stand_in.provider.GetBill().Micros() - billed},
                 {"ownTotals", own_usage.at("totals")},
                 {"target", request.target},
                 {"headers", headers},
                 {"body", request.body},
                 {"forwarded", stand_in.provider.Last().request.body}}));
}

void ExpectConversationGoesOn(const Home& home) {
  const Json expected = Expected(home);
  const absl::Duration since = absl::Now() - absl::FromUnixSeconds(IntAt(expected, "/time"));
  const StandIn stand_in;
  const Port no_server;
  const auto agent = Must(agent::Agent::Start({
      .data_folder = home.Path("agent"),
      .proxy = {.listen = {.host = "127.0.0.1"}},
      .upstreams = {"anthropic=" + stand_in.server->url()},
      .api_listen = {.host = "127.0.0.1"},
      .join = agent::JoinOptions{.server = no_server.address(), .name = "laptop"},
      .clock = [since] { return absl::Now() - since; },
  }));
  ExpectSays(GetJson(agent->api_url() + "/v1/usage?window=1d").at("totals"),
             expected.at("ownTotals"), "the agent's own ledger");

  standin::Request request{.target = TextAt(expected, "/target"),
                           .body = TextAt(expected, "/body")};
  for (const auto& header : expected.at("headers").as_object()) {
    request.headers.emplace_back(std::string(header.key()), standin::Text(header.value()));
  }
  const standin::Transport proxy = standin::OverHttp(agent->proxy_url() + "/anthropic");
  const standin::Response response = proxy(request);
  ASSERT_EQ(response.status, 200) << response.Body();
  EXPECT_EQ(stand_in.provider.Last().request.body, TextAt(expected, "/forwarded"));

  Conversation talk = Must(Conversation::Resume(request));
  Must(talk.Hear(response));
  EXPECT_EQ(talk.Turn(proxy, {}).status, 200);
  EXPECT_THAT(stand_in.provider.Last().receipt.question.tools, ElementsAre("Read", "WebFetch"));
  EXPECT_EQ(stand_in.provider.GetBill().refused_requests, 0) << "the pin was not found at once";
}

void ExpectFleetIsWhole(Home& home, const Arguments& server_flags) {
  const Json expected = Expected(home);
  const ServerProcess server(home, server_flags);
  for (const auto& answer : expected.at("answers").as_object()) {
    const std::string command(answer.key());
    ExpectSays(home.OkJson(Words(command)), answer.value(), command + ": ");
  }

  // It needs no token, is the same host, and delivers its outbox.
  const StandIn stand_in;
  const AgentProcess agent(home, stand_in,
                           {"--join", server.grpc_port.address(), "--name", "laptop"});
  EXPECT_TRUE(WaitUntil([&] {
    return IntAt(home.OkJson(Words(kEverything)), "/totals/costMicros") ==
           IntAt(expected, "/costMicros");
  }));
  EXPECT_EQ(TextAt(agent.Api("/v1/state"), "/link/hostName"), "laptop");
  EXPECT_EQ(IntAt(home.OkJson(Words(kEverything)), "/gapHosts"), 0);
  EXPECT_THAT(ToolsSent(agent, stand_in), ElementsAre("Read", "Workflow"));

  // What was stored can also be changed.
  home.Ok(Words("lists rollback laptops"));
  EXPECT_THAT(home.Ok(Words("rollout cancel trial")), HasSubstr("cancelled"));

  const std::string record = ".local/share/secateur/connected/claude-code.json";
  home.Write(record, absl::StrReplaceAll(Contents(home.Path(record)),
                                         {{TextAt(expected, "/home"), home.path()}}));
  home.Ok(Words("connect claude --undo"));
  EXPECT_EQ(Contents(home.Path(".claude/settings.json")), kSettings);
}

}  // namespace secateur::testing
