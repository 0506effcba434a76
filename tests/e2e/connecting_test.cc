// `run`, `connect`, `doctor` and `why`, with shell scripts in the clients' place. The built-in
// upstreams are overridden here, so clients get base URLs.
#include "tests/e2e/connecting.h"

#include <algorithm>
#include <filesystem>

#include "common/base/text.h"

namespace secateur::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

TEST_F(ConnectingTest, RunSetsBaseUrlsAndPassesArgumentsInputAndExitCodeOn) {
  const AgentProcess agent(home_, stand_in_);
  Install("job",
          R"(printf '%s|' "$ANTHROPIC_BASE_URL" "$OPENAI_BASE_URL" "$NO_PROXY" "$@"; cat; exit 7)");
  home_.environment["HTTPS_PROXY"] = "http://127.0.0.1:9";
  const CliResult result = home_.Cli({"run", "--", "job", "[a,b]", "{}", "", "--", "-q"}, "typed");
  EXPECT_EQ(result.exit_code, 7);
  EXPECT_EQ(result.out, fmt::format("{}|{}/v1|127.0.0.1|[a,b]|{{}}||--|-q|typed",
                                    agent.BaseUrl("anthropic"), agent.BaseUrl("openai")));
  EXPECT_EQ(result.err, "");
  EXPECT_EQ(home_.Cli({"run", "--", "no-such-program"}).exit_code, 127);
}

TEST_F(ConnectingTest, RunCarriesAGatewayOverWithoutRedirectingOtherClients) {
  const AgentProcess agent(home_, stand_in_);
  StandIn gateway;
  home_.Write(".env", fmt::format("ANTHROPIC_BASE_URL={}/team/\n", gateway.server->url()));
  Install("job", R"(echo "$ANTHROPIC_BASE_URL")");
  const std::string url(Trim(home_.Ok({"run", "--", "job"})));
  ASSERT_THAT(url, ::testing::StartsWith(agent.proxy_port.url()));
  EXPECT_EQ(standin::OverHttp(url)(opening_).status, 200);
  EXPECT_EQ(gateway.provider.Last().request.target, "/team/v1/messages");
  agent.To("anthropic")(opening_);
  EXPECT_EQ(gateway.provider.GetBill().requests, 1);
}

TEST_F(ConnectingTest, AClientThatSignsForAGatewayStaysDirect) {
  const AgentProcess agent(home_, stand_in_);
  Install("claude", R"(echo "$ANTHROPIC_BEDROCK_BASE_URL")");
  const std::string gateway = stand_in_.server->url() + "/bedrock";
  home_.environment["ANTHROPIC_BEDROCK_BASE_URL"] = gateway;
  const std::string settings = R"({"env": {"CLAUDE_CODE_USE_BEDROCK": 1}})";
  const std::string file = home_.Write(".claude/settings.json", settings);
  const CliResult run = home_.Cli({"run", "--", "claude"});
  EXPECT_EQ(run.out, gateway + "\n");
  EXPECT_THAT(run.err, HasSubstr("SigV4"));
  EXPECT_EQ(home_.Cli({"connect", "claude"}).exit_code, 1);
  EXPECT_EQ(Contents(file), settings);
  EXPECT_THAT(home_.Cli({"doctor"}).out, HasSubstr("SigV4"));

  home_.environment["AWS_BEARER_TOKEN_BEDROCK"] = "dummy-key";
  EXPECT_THAT(home_.Ok({"run", "--", "claude"}), HasSubstr(agent.proxy_port.url()));
}

TEST_F(ConnectingTest, ALaterShellsGatewayOutranksTheBaseUrlThatConnectWrote) {
  const AgentProcess agent(home_, stand_in_);
  Install("claude", R"(echo "$@")");
  home_.Ok({"connect", "claude"});
  const StandIn gateway;
  home_.environment["ANTHROPIC_BASE_URL"] = gateway.server->url();
  EXPECT_THAT(Doctor(), Contains("other_gateway"));
  const std::string flags = InShell("claude");
  ASSERT_THAT(flags, ::testing::StartsWith("--settings "));
  const Json settings = *standin::Parse(flags.substr(flags.find('{')));
  standin::OverHttp(TextAt(settings, "/env/ANTHROPIC_BASE_URL"))(opening_);
  EXPECT_EQ(gateway.provider.GetBill().requests, 1);
}

TEST_F(ConnectingTest, RunStartsAnAgentThatLastsUntilTheLastCommandEnds) {
  const Port api;
  home_.environment["SECATEUR_API"] = api.address();
  home_.environment["ANTHROPIC_BASE_URL"] = stand_in_.server->url();
  home_.Write(".local/share/secateur/agent/config.yaml", "remove: [Workflow]\n");
  home_.Write("request.json", opening_.body);
  Install("job", R"(echo started; until [ -e "$1" ]; do sleep 0.05; done
                    curl -sf -d @request.json "$ANTHROPIC_BASE_URL/v1/messages")");
  const auto first = home_.Spawn({"run", "--", "job", "first"});
  ASSERT_TRUE(WaitUntil([&] { return !first->Out().empty(); })) << first->Err();
  const auto second = home_.Spawn({"run", "--", "job", "second"});
  ASSERT_TRUE(WaitUntil([&] { return !second->Out().empty(); })) << second->Err();
  home_.Write("first", "");
  EXPECT_EQ(first->Wait(), 0);
  home_.Write("second", "");
  EXPECT_EQ(second->Wait(), 0);
  EXPECT_EQ(second->Err(), "");
  EXPECT_THAT(stand_in_.provider.Last().receipt.question.tools, ElementsAre("Read"));
  EXPECT_TRUE(WaitUntil([&] { return Doctor() == std::vector<std::string>{"no_agent"}; }));
  // The lock is free once the agent has stored all it has.
  InShell("flock .local/share/secateur/run.lock true");
}

TEST_F(ConnectingTest, ClientsGetTheLoaderOnlyWhileAListDefersTheirTools) {
  const UpProcess up(home_, stand_in_);
  home_.environment["OPENAI_API_KEY"] = home_.environment["CODEX_API_KEY"] = "dummy-key";
  home_.Write(".config/opencode/opencode.json", R"({"permission": "ask"})");
  const std::string toml = "[mcp_servers.notes]\r\ncommand = 'notes'";
  const std::string codex = home_.Write(".codex/config.toml", toml);
  for (const char* client : {"claude", "gemini", "opencode"}) {
    Install(client, R"(echo "$@ $OPENCODE_CONFIG_CONTENT $SECATEUR_LOADER_URL")");
    EXPECT_THAT(home_.Ok({"run", "--", client}), Not(HasSubstr("/mcp")));
  }
  home_.Ok({"connect", "codex"});
  home_.Ok({"lists", "set", "default", "--defer", "mcp__*"});
  up.AwaitList("default", 1);
  const std::string url = up.BaseUrl("mcp");
  EXPECT_THAT(home_.Ok({"run", "--", "claude"}), Not(HasSubstr(url)));
  home_.environment["ENABLE_TOOL_SEARCH"] = "false";
  EXPECT_THAT(home_.Ok({"run", "--", "claude"}),
              AllOf(HasSubstr(url), HasSubstr("--allowedTools")));
  EXPECT_THAT(home_.Ok({"run", "--", "opencode"}),
              AllOf(HasSubstr(url), HasSubstr(R"({"*": "ask","secateur_load_tools": "allow"})")));
  EXPECT_THAT(home_.Ok({"run", "--", "gemini"}), HasSubstr(url));
  EXPECT_EQ(home_.Cli({"run", "--", "gemini"}).err, "");
  home_.Ok({"connect", "gemini", "--undo"});
  EXPECT_FALSE(std::filesystem::exists(home_.Path(".gemini/settings.json")));

  EXPECT_THAT(Doctor(), Contains("no_loader"));
  home_.Ok({"connect", "codex"});
  EXPECT_THAT(Contents(codex), HasSubstr("[mcp_servers.secateur]\r\nurl = \"" + url));
  EXPECT_THAT(Doctor(), Not(Contains("no_loader")));
  home_.Ok({"connect", "codex", "--undo"});
  EXPECT_EQ(Contents(codex), toml);
}

TEST_F(ConnectingTest, ConnectInstallsTheUserServiceOrSaysWhatHappensWithoutIt) {
  const AgentProcess agent(home_, stand_in_);
  Install("systemctl", R"(echo "$*" >> calls; case "$*" in *is-enabled*|*\ cat\ *) exit 1; esac)");
  EXPECT_THAT(home_.Ok({"connect", "claude"}), HasSubstr("No service keeps the agent running"));
  EXPECT_THAT(Contents(home_.Path("calls")), Not(HasSubstr(" enable ")));
  EXPECT_THAT(home_.Ok({"connect", "claude", "--service"}), Not(HasSubstr("No service")));
  EXPECT_THAT(Contents(home_.Path("calls")), HasSubstr("--user enable secateur-up"));
  EXPECT_THAT(Contents(home_.Path(".config/systemd/user/secateur-up.socket")), HasSubstr(":7420"));
}

TEST_F(ConnectingTest, KeepNeedsNoTokenOutlastsARestartAndIsSeenByTheFleet) {
  const ServerProcess server(home_);
  Arguments flags = server.JoinFlags();
  flags.insert(flags.end(), {"--name", "laptop"});
  home_.Write("agent/config.yaml", "keep: [Bash]\n");
  AgentProcess agent(home_, stand_in_, flags);
  home_.Ok({"lists", "set", "default", "--remove", "Workflow"});
  agent.AwaitList("default", 1);
  EXPECT_THAT(home_.Ok({"why", "Workflow"}), HasSubstr("secateur keep Workflow --for 7d"));

  const std::string context = std::exchange(home_.environment["SECATEUR_CONTEXT"], "none");
  home_.Ok({"keep", "Workflow", "--for", "7d"});
  home_.environment["SECATEUR_CONTEXT"] = context;
  agent.Stop();
  agent.Start();
  agent.To("anthropic")(opening_);
  EXPECT_THAT(stand_in_.provider.Last().receipt.question.tools, Contains("Workflow"));
  EXPECT_THAT(home_.Ok({"why", "Workflow"}), HasSubstr("from `secateur keep`"));
  home_.Ok({"halt", "--local"});
  EXPECT_TRUE(WaitUntil([&] {
    return home_.Ok({"agents", "--only", "overrides"}).find("halted, 1 keep, own list") !=
           std::string::npos;
  }));
  EXPECT_THAT(
      home_.Ok({"agents", "show", "laptop"}),
      AllOf(HasSubstr("Workflow until"), HasSubstr("observed"), Not(HasSubstr("enforced"))));
  const std::string log = home_.Ok({"audit-log"});
  EXPECT_THAT(
      log, AllOf(HasSubstr("+ Workflow until"), HasSubstr("+ keep Bash"), HasSubstr("host.halt")));
  EXPECT_EQ(log.find("host.keep"), log.rfind("host.keep"));

  home_.Ok({"halt", "--local", "--undo"});
  home_.Ok({"keep", "Workflow", "--for", "1s"});
  EXPECT_TRUE(
      WaitUntil([&] { return TextAt(home_.OkJson({"why", "Workflow"}), "/fate") == "removed"; }));
  EXPECT_THAT(home_.Cli({"keep", "Workflow", "--undo"}).err, HasSubstr("does not keep Workflow"));
  EXPECT_THAT(home_.Cli({"keep", "Workflow", "--for", "soon"}).err, HasSubstr("--for"));
}

TEST_F(ConnectingTest, WhyJudgesEachClientAndPath) {
  const UpProcess up(home_, stand_in_);
  home_.Ok({"lists", "set", "all", "--remove", "Workflow", "--defer", "Cron*,Read"});
  home_.Ok({"lists", "set", "claude", "--keep", "Workflow", "--clients", "claude"});
  up.AwaitList("claude", 1);
  EXPECT_EQ(TextAt(home_.OkJson({"why", "Workflow"}), "/fate"), "removed");
  EXPECT_EQ(TextAt(home_.OkJson({"why", "Workflow", "--client", "claude"}), "/fate"), "untouched");
  EXPECT_THAT(home_.Ok({"why", "CronList"}), HasSubstr("CronList is deferred"));
  EXPECT_THAT(home_.Ok({"why", "Read"}), HasSubstr("never deferred"));
}

TEST_F(ConnectingTest, ConnectChangesOneSettingAndUndoRestoresEveryByte) {
  AgentProcess agent(home_, stand_in_);
  const StandIn gateway;
  const std::string url = gateway.server->url();
  home_.environment["OPENAI_API_KEY"] = "dummy-key";
  const struct {
    const char* client;
    const char* file;
    std::string text;
  } cases[] = {
      {"claude", ".claude/settings.json",
       "{\r\n  \"env\": {\"ANTHROPIC_BASE_URL\": \"" + url + "\"}\r\n}"},
      {"codex", ".codex/config.toml",
       "model_provider = 'corp'\n[model_providers.corp]\nbase_url = '" + url + "/v1' # ours\n"},
      {"gemini", ".env", "GEMINI_API_KEY=dummy-key"},
      {"opencode", ".config/opencode/opencode.jsonc",
       "{ // mine\n  \"provider\": {\"google\": {},},\n}\n"},
  };
  for (const auto& c : cases) {
    const std::string file = home_.Write(c.file, c.text);
    home_.Ok({"connect", c.client});
    const std::string connected = Contents(file);
    EXPECT_THAT(connected, AllOf(HasSubstr(agent.proxy_port.url()), Not(HasSubstr(url))));
    EXPECT_THAT(home_.Ok({"connect", c.client}), HasSubstr("already"));
    EXPECT_EQ(Contents(file), connected);
  }
  EXPECT_THAT(Doctor("note"), Not(Contains("not_connected")));
  agent.Stop();

  // An agent on another port must not take the first for a gateway.
  AgentProcess moved(home_, stand_in_, {}, "moved");
  for (const auto& c : cases) home_.Ok({"connect", c.client});
  EXPECT_THAT(Contents(home_.Path("moved/config.yaml")),
              AllOf(HasSubstr(url), Not(HasSubstr(agent.proxy_port.url()))));
  moved.Stop();
  for (const auto& c : cases) {
    EXPECT_THAT(home_.Ok({"connect", c.client, "--undo"}), HasSubstr("resumed without the agent"));
    EXPECT_EQ(Contents(home_.Path(c.file)), c.text);
  }
}

TEST_F(ConnectingTest, ConnectLeavesNothingBehindAndTouchesNoFileThatItCannotRead) {
  const AgentProcess agent(home_, stand_in_);
  home_.Write(".codex/auth.json", R"({"OPENAI_API_KEY":null,"tokens":{"id_token":"dummy"}})");
  home_.Ok({"connect", "codex"});
  EXPECT_EQ(Contents(home_.Path(".codex/config.toml")),
            "openai_base_url = \"" + agent.BaseUrl("chatgpt") + "/backend-api/codex\"\n");
  home_.Ok({"connect", "codex", "--undo"});
  EXPECT_FALSE(std::filesystem::exists(home_.Path(".codex/config.toml")));

  const std::string file = home_.Write(".claude/settings.json", "{\n\"a\" 1}");
  EXPECT_THAT(home_.Cli({"connect", "claude"}).err, HasSubstr(file + ":2: "));
  EXPECT_EQ(Contents(file), "{\n\"a\" 1}");
}

TEST_F(ConnectingTest, DoctorNamesEachReasonForSavingNothing) {
  ServerProcess server(home_);
  AgentProcess agent(home_, stand_in_, server.JoinFlags());
  ASSERT_TRUE(WaitUntil([&] { return Doctor().front() != "server_away"; }));
  EXPECT_THAT(Doctor(), ElementsAre("empty_list", "not_connected"));
  agent.To("anthropic")(opening_);
  home_.Ok({"lists", "set", "default", "--remove", "Worklow", "--mode", "observe"});
  agent.AwaitList("default", 1);
  EXPECT_THAT(Doctor(), ElementsAre("observe", "stale_name"));
  EXPECT_THAT(home_.Cli({"doctor"}).out, HasSubstr("Did you mean Workflow?"));
  home_.Ok({"lists", "set", "default", "--remove", "Workflow", "--mode", "enforce"});
  agent.AwaitList("default", 2);
  EXPECT_THAT(Doctor(), IsEmpty());
  home_.Ok({"lists", "set", "default", "--also-remove", "CronList,WebFetch"});
  agent.AwaitList("default", 3);
  EXPECT_THAT(home_.Ok({"doctor"}), HasSubstr("2 stale names"));
  home_.Ok({"halt", "--local"});
  server.Stop();
  ASSERT_TRUE(WaitUntil([&] { return Doctor().size() == 2; }));
  EXPECT_THAT(Doctor(), ElementsAre("server_away", "halted"));
  agent.Stop();
  EXPECT_THAT(Doctor(), ElementsAre("no_agent"));
}

TEST_F(ConnectingTest, DoctorSaysWhenTheRequestsFail) {
  const AgentProcess agent(home_, stand_in_);
  stand_in_.server.reset();
  EXPECT_EQ(agent.To("anthropic")(opening_).status, 502);
  EXPECT_TRUE(WaitUntil([&] { return Doctor().back() == "requests_fail"; }));
  EXPECT_THAT(home_.Cli({"doctor"}).out, HasSubstr("gave no answer"));
}

TEST_F(ConnectingTest, DoctorSaysWhenAGatewayIsNotKnownToAcceptDeferredTools) {
  const UpProcess up(home_, stand_in_);
  home_.Ok({"lists", "set", "laptops", "--defer", "*"});
  up.AwaitList("laptops", 1);
  EXPECT_THAT(Doctor("note"), Not(Contains("cannot_defer")));
  up.To("anthropic")(standin::Conversation(
                         {.tools = standin::SampleTools({"mcp__secateur__load_tools", "Workflow"})})
                         .Next());
  EXPECT_TRUE(WaitUntil([&] { return std::ranges::count(Doctor("note"), "cannot_defer") == 1; }));
  EXPECT_THAT(home_.Cli({"doctor"}).out, HasSubstr("secateur verify"));
}

TEST_F(ConnectingTest, WhyNamesListAuthorAndAWayBackThatWorks) {
  const UpProcess up(home_, stand_in_);
  home_.Ok({"lists", "set", "laptops", "--remove", "Work*"});
  up.AwaitList("laptops", 1);
  up.To("anthropic")(opening_);
  EXPECT_THAT(home_.Ok({"why", "Workflow"}),
              AllOf(HasSubstr("Workflow is removed"), HasSubstr("laptops removes `Work*`"),
                    HasSubstr("set by admin")));
  EXPECT_THAT(home_.Ok({"why", "Raed"}), HasSubstr("did you mean Read?"));

  const Arguments remedy =
      SplitList(TextAt(home_.OkJson({"why", "Workflow"}), "/lists/0/remedy"), ' ');
  home_.Ok({remedy.begin() + 1, remedy.end()});
  up.AwaitList("laptops", 2);
  EXPECT_EQ(TextAt(home_.OkJson({"why", "Workflow"}), "/fate"), "untouched");
  up.To("anthropic")(opening_);
  EXPECT_THAT(stand_in_.provider.Last().receipt.question.tools, Contains("Workflow"));
}

TEST_F(ConnectingTest, WhyDoesNotCallADeferredToolRemoved) {
  const AgentProcess agent(
      home_, stand_in_, {"--config", home_.Write("c.yaml", HostFileWith("{remove: [WebFetch]}"))});
  standin::Opening opening{.tools = standin::SampleTools({"Read", "WebFetch"})};
  opening.tools.back().deferred = true;
  opening.caching = standin::Caching::kNone;
  EXPECT_EQ(agent.To("anthropic")(standin::Conversation(opening).Next()).status, 200);
  EXPECT_THAT(home_.Ok({"why", "WebFetch"}),
              AllOf(HasSubstr("not removed"), HasSubstr("on demand")));
}

TEST_F(ConnectingTest, AThrowawayAgentPrunesReportsAndLeaves) {
  const ServerProcess server(home_);
  home_.Ok({"lists", "set", "ci", "--remove", "Workflow"});
  home_.Write("request.json", opening_.body);
  Install("job",
          R"(curl -sf -d @request.json "$ANTHROPIC_BASE_URL/v1/messages" && exec sleep 600)");
  std::filesystem::create_directory(home_.environment["TMPDIR"] = home_.Path("tmp"));
  Arguments run{"run"};
  for (const Arguments& more : {server.JoinFlags(), stand_in_.UpstreamFlags(), {"--", "job"}}) {
    run.insert(run.end(), more.begin(), more.end());
  }
  const auto process = home_.Spawn(run);
  ASSERT_TRUE(WaitUntil([&] { return !process->Out().empty(); })) << process->Err();
  EXPECT_EQ(home_.OkJson({"agents"}).at("hosts").as_array().size(), 1);
  process->Signal(SIGTERM);
  EXPECT_EQ(process->Wait(), 128 + SIGTERM);

  EXPECT_THAT(stand_in_.provider.Last().receipt.question.tools, ElementsAre("Read"));
  EXPECT_EQ(IntAt(home_.OkJson({"usage"}), "/totals/costMicros"),
            stand_in_.provider.GetBill().Micros());
  EXPECT_THAT(home_.OkJson({"agents"}).at("hosts").as_array(), IsEmpty());
  EXPECT_TRUE(std::filesystem::is_empty(home_.Path("tmp")));
}

}  // namespace
}  // namespace secateur::testing
