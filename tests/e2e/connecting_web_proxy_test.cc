// `run` and `connect` for a client that talks to its vendor. The vendor is played by hand, behind a
// company's proxy that is played by hand too, so that nothing leaves this machine.
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/text.h"
#include "tests/e2e/connecting.h"
#include "tests/support/wire/identity.h"
#include "tests/support/wire/wire.h"

namespace secateur::testing {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::StartsWith;

constexpr char kCall[] =
    "curl -sS -A claude-cli/2.1.358 -d @request.json "
    "\"${ANTHROPIC_BASE_URL:-https://api.anthropic.com}/v1/messages\"";

class WebProxySetupTest : public ConnectingTest {
 protected:
  WebProxySetupTest() {
    home_.Write("request.json", opening_.body);
    home_.Write("agent/config.yaml", "remove: [Workflow]\n");
    home_.environment["HTTPS_PROXY"] = "http://" + company_.address().ToString();
    home_.environment["NODE_EXTRA_CA_CERTS"] =
        home_.Write("company.pem", vendor_.certificate_chain);
    // As a service is started: with no overridden upstream, and none of the user's variables.
    agent_.Stop();
    const auto first = std::ranges::find(agent_.arguments, "--upstream");
    agent_.arguments.erase(first, first + std::ssize(stand_in_.UpstreamFlags()));
    const Environment users = home_.environment;
    home_.environment.erase("HTTPS_PROXY");
    home_.environment.erase("NODE_EXTRA_CA_CERTS");
    agent_.Start();
    home_.environment = users;
  }

  // Throws unless the agent goes through the company's proxy, so that no test dials a real host.
  void RequireCompanyProxy() const {
    if (TextAt(agent_.Api("/v1/state"), "/webProxy/companyProxy") !=
        company_.address().ToString()) {
      throw std::runtime_error("the agent lacks the company's proxy");
    }
  }

  // Returns the request that reaches the vendor.
  WireMessage Call(const Arguments& arguments) {
    RequireCompanyProxy();
    const auto client = home_.Spawn(arguments);
    Wire wire = company_.Accept();
    EXPECT_THAT(wire.ReadHead().head, StartsWith("CONNECT api.anthropic.com:443"));
    wire.Send("HTTP/1.1 200 OK\r\n\r\n");
    EXPECT_TRUE(wire.AcceptTls(vendor_).ok());
    WireMessage request = wire.Read();
    wire.Send("HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}");
    EXPECT_EQ(client->Wait(), 0) << client->Err();
    return request;
  }

  // The settings and the journal that 0.1.0's `connect claude` leaves.
  void ConnectAsTheFirstVersionDid() {
    const std::string url = agent_.BaseUrl("anthropic");
    home_.Write(".claude/settings.json",
                R"({"env": {"ANTHROPIC_BASE_URL": ")" + url + R"("},"model": "opus"})");
    home_.Write(".local/share/secateur/connected/claude-code.json",
                fmt::format(R"([{{"file":"{}","key":["env","ANTHROPIC_BASE_URL"],"written":"{}",)"
                            R"("effective":"","tablesBefore":0,"madeFile":false}}])",
                            settings_, url));
  }

  const std::string settings_ = home_.Path(".claude/settings.json");
  const http::TlsIdentity vendor_ = SelfSigned("DNS:api.anthropic.com");
  WireServer company_;
  AgentProcess agent_{home_, stand_in_};
};

TEST_F(WebProxySetupTest, RunPrunesWithNoBaseUrlAndKeepsTheCompanysProxyAndRoots) {
  home_.environment["no_proxy"] = "internal.example,.anthropic.example";
  Install("claude", R"(echo "[$ANTHROPIC_BASE_URL] $NO_PROXY $no_proxy")");
  EXPECT_THAT(home_.Cli({"run", "--", "claude"}).err, HasSubstr("stays in the path"));
  const CliResult again = home_.Cli({"run", "--", "claude"});
  EXPECT_EQ(again.err, "");
  const std::string exempt = "internal.example,.anthropic.example,localhost,127.0.0.1";
  EXPECT_EQ(again.out, fmt::format("[] {0} {0}\n", exempt));

  Install("claude", kCall);
  EXPECT_THAT(Call({"run", "--", "claude"}).body,
              AllOf(HasSubstr("\"Read\""), Not(HasSubstr("Workflow"))));
  EXPECT_THAT(Doctor(), IsEmpty());
}

TEST_F(WebProxySetupTest, RunNamesTheClientsProcessWhereItsCacheIsKeptWarm) {
  home_.Write("agent/config.yaml", "cache: [keep-warm]\n");
  Install("claude", R"sh(test "${HTTPS_PROXY%:*@*}" = "http://claude-code.$$")sh");
  EXPECT_TRUE(WaitUntil([&] { return home_.Cli({"run", "--", "claude"}).exit_code == 0; }));
}

TEST_F(WebProxySetupTest, NoProxyCannotTakeTheVendorRoundTheAgent) {
  home_.environment["NO_PROXY"] = "a.example .anthropic.com";
  Install("claude", R"(echo "$NO_PROXY")");
  EXPECT_EQ(home_.Ok({"run", "--", "claude"}), "a.example,localhost,127.0.0.1\n");
  EXPECT_THAT(Contents(home_.Path("agent/config.yaml")), HasSubstr("a.example,.anthropic.com"));
}

TEST_F(WebProxySetupTest, AProxyThatTheAgentCannotUseKeepsTheClientDirect) {
  home_.environment["HTTPS_PROXY"] = "socks5://" + company_.address().ToString();
  Install("claude", R"(echo "$HTTPS_PROXY")");
  const CliResult run = home_.Cli({"run", "--", "claude"});
  EXPECT_THAT(run.out, StartsWith("socks5:"));
  EXPECT_THAT(run.err, HasSubstr("stays direct"));
}

TEST_F(WebProxySetupTest, AScriptsClientGetsTheWebProxyAndItsSdkABaseUrl) {
  Install("claude", R"(echo "[$ANTHROPIC_BASE_URL] ${HTTPS_PROXY%:*@*}")");
  Install("job", R"(echo "$ANTHROPIC_BASE_URL $ENABLE_TOOL_SEARCH"; claude)");
  EXPECT_EQ(home_.Ok({"run", "--", "job"}),
            agent_.BaseUrl("anthropic") + " true\n[] http://claude-code\n");
}

TEST_F(WebProxySetupTest, SignedAndOtherCloudHostsBecomeUpstreams) {
  Install("claude", R"(echo "[$ANTHROPIC_BEDROCK_BASE_URL] ${HTTPS_PROXY%:*@*}")");
  home_.environment["AWS_REGION"] = "eu-west-1";
  for (const auto& [cloud, host] : {std::pair{"BEDROCK", "bedrock-runtime.eu-west-1.amazonaws.com"},
                                    {"MANTLE", "bedrock-mantle.eu-west-1.api.aws"},
                                    {"ANTHROPIC_AWS", "aws-external-anthropic.eu-west-1.api.aws"},
                                    {"ANTHROPIC_GOOGLE_CLOUD", "claude.googleapis.com"}}) {
    home_.Write(".claude/settings.json",
                fmt::format(R"({{"env":{{"CLAUDE_CODE_USE_{}":1}}}})", cloud));
    EXPECT_EQ(home_.Ok({"run", "--", "claude"}), "[] http://claude-code\n");
    EXPECT_THAT(Contents(home_.Path("agent/config.yaml")), HasSubstr(host));
  }
}

TEST_F(WebProxySetupTest, ConnectWritesNoBaseUrlAndUndoRestoresEveryByte) {
  home_.environment["ANTHROPIC_API_KEY"] = "dummy-key";
  const std::map<std::string, std::string> files{
      {".claude/settings.json", "{\r\n  \"env\": {\"NO_PROXY\": \"a.example\"}\r\n}"},
      {".codex/.env", "# mine\nHTTPS_PROXY=" + home_.environment["HTTPS_PROXY"]},
      {".profile", "umask 077"}};
  for (const auto& [file, text] : files) home_.Write(file, text);
  const Arguments clients{"claude", "codex", "gemini", "opencode"};
  for (const std::string& client : clients) {
    Install(client, R"(echo "${HTTPS_PROXY%:*@*}")");
    EXPECT_THAT(home_.Ok({"connect", client}), HasSubstr("as its web proxy"));
    EXPECT_THAT(home_.Ok({"connect", client}), AllOf(HasSubstr("already"), Not(HasSubstr("now"))));
  }
  EXPECT_THAT(Contents(settings_), AllOf(HasSubstr("https_proxy"), Not(HasSubstr("BASE_URL"))));
  EXPECT_THAT(Doctor(), Contains("launcher_hidden"));
  EXPECT_EQ(InShell("gemini; opencode"), "http://gemini-cli\nhttp://opencode\n");
  const std::string path = std::exchange(home_.environment["PATH"], Trim(InShell("echo $PATH")));
  EXPECT_THAT(Doctor(), IsEmpty());
  EXPECT_THAT(home_.Ok({"doctor"}), Not(HasSubstr("goes through")));

  home_.environment["PATH"] = path;
  agent_.Stop();
  for (const std::string& client : clients) home_.Ok({"connect", client, "--undo"});
  for (const auto& [file, text] : files) EXPECT_EQ(Contents(home_.Path(file)), text);
  EXPECT_FALSE(
      std::filesystem::exists(home_.Path(".local/share/secateur/launchers/opencode/opencode")));
}

TEST_F(WebProxySetupTest, ALauncherGoesIntoAFolderThatIsAlreadyFirstOnPath) {
  home_.environment["PATH"].insert(0, home_.Path(".local/bin") + ":");
  Install("gemini", R"(echo "${HTTPS_PROXY%:*@*} $*")");
  EXPECT_THAT(home_.Ok({"connect", "gemini"}), Not(HasSubstr("new terminal")));
  EXPECT_THAT(home_.Ok({"connect", "gemini"}), HasSubstr("already"));
  EXPECT_EQ(InShell("gemini -p 'a b'"), "http://gemini-cli -p a b\n");
  EXPECT_FALSE(std::filesystem::exists(home_.Path(".profile")));
}

TEST_F(WebProxySetupTest, AnOldSetUpIsAProblemUntilItIsMovedAndCanStillBeUndone) {
  ServerProcess server(home_);
  agent_.Stop();
  for (const std::string& flag : server.JoinFlags()) agent_.arguments.push_back(flag);
  agent_.Start();
  ConnectAsTheFirstVersionDid();
  EXPECT_THAT(Doctor(), Contains("base_url"));
  Install("claude", "true");
  EXPECT_THAT(home_.Cli({"run", "--", "claude"}).err, HasSubstr("`secateur connect claude` moves"));
  Install("claude", kCall);
  Call({"run", "--", "claude"});
  const auto fleet_knows = [&] {
    return home_.Ok({"agents"}).find("claude-code comes by a base URL") != std::string::npos;
  };
  EXPECT_TRUE(WaitUntil(fleet_knows));

  const std::string before = Contents(settings_);
  const CliResult declined = home_.Cli({"connect", "claude"}, "n\n");
  EXPECT_EQ(declined.exit_code, 1);
  EXPECT_THAT(declined.out, HasSubstr("1 conversation"));
  EXPECT_EQ(Contents(settings_), before);
  EXPECT_EQ(home_.Cli({"connect", "claude"}, "y\n").exit_code, 0);
  EXPECT_THAT(Contents(settings_), AllOf(HasSubstr("HTTPS_PROXY"), Not(HasSubstr("BASE_URL"))));
  Call({"run", "--", "claude"});
  EXPECT_THAT(Doctor(), IsEmpty());
  EXPECT_TRUE(WaitUntil([&] { return !fleet_knows(); }));

  home_.Ok({"connect", "claude", "--undo"});
  EXPECT_EQ(Contents(settings_), R"({"model": "opus"})");
}

TEST_F(WebProxySetupTest, ABaseUrlThatWasSetByHandIsTakenOutAndPutBack) {
  const std::string text =
      R"({"env": {"ANTHROPIC_BASE_URL": ")" + agent_.BaseUrl("anthropic") + R"("}})";
  home_.Write(".claude/settings.json", text);
  home_.Ok({"connect", "claude"});
  EXPECT_THAT(Contents(settings_), Not(HasSubstr("BASE_URL")));
  home_.Ok({"connect", "claude", "--undo"});
  EXPECT_EQ(Contents(settings_), text);
}

TEST_F(WebProxySetupTest, DoctorNamesAClientThatRefusesTheCertificate) {
  Install("codex", "true");
  home_.Ok({"run", "--", "codex"});
  RequireCompanyProxy();
  Install("codex", "curl -s --cacert company.pem https://api.openai.com/v1/models");
  EXPECT_NE(home_.Cli({"run", "--", "codex"}).exit_code, 0);
  EXPECT_TRUE(
      WaitUntil([&] { return !Doctor().empty() && Doctor().front() == "certificate_refused"; }));
  EXPECT_THAT(home_.Cli({"doctor"}).out, HasSubstr("codex has refused"));
}

TEST_F(WebProxySetupTest, DoctorSeesWhatASettingsFileHasLost) {
  home_.Ok({"connect", "claude"});
  EXPECT_THAT(Doctor(), IsEmpty());
  std::filesystem::remove_all(home_.Path(".local/share/secateur/clients"));
  EXPECT_THAT(Doctor(), Contains("stale_setup"));
  home_.Ok({"connect", "claude"});
  home_.environment["HTTPS_PROXY"] = stand_in_.server->url();
  EXPECT_THAT(Doctor(), ::testing::ElementsAre("company_proxy"));
}

TEST_F(WebProxySetupTest, RunOutranksSettingsAndKeepsTheUsersOwnFlag) {
  home_.Write(".claude/settings.json", R"({"env": {"NO_PROXY": "a.example"}})");
  Install("claude", R"(printf '%s|' "$@")");
  EXPECT_EQ(
      home_.Ok({"run", "--", "claude", "-p", "--settings", R"({"model":"x"})", "Hi"}),
      R"(--settings|{"env": {"NO_PROXY": "a.example,localhost,127.0.0.1"},"model":"x"}|-p|Hi|)");
}

TEST_F(WebProxySetupTest, OpencodeOnAChatGptLoginAndAnUnsetVariable) {
  home_.Write(".local/share/opencode/auth.json", R"({"openai": {"type": "oauth"}})");
  const std::string text = R"({"provider": {"corp": {"options": {"baseURL": "{env:CORP}/v1"}}}})";
  const std::string file = home_.Write(".config/opencode/opencode.json", text);
  EXPECT_THAT(home_.Ok({"connect", "opencode"}),
              AllOf(HasSubstr("CORP, which is not set"), HasSubstr("as its web proxy")));
  home_.environment["CORP"] = stand_in_.server->url();
  home_.Ok({"connect", "opencode"});
  EXPECT_EQ(Contents(file), text);
}

// Plays an agent's local API to `connect`, and returns what that says.
std::string ConnectTo(WireServer& impostor, Home& home) {
  const std::string url = "http://" + impostor.address().ToString();
  home.environment["SECATEUR_API"] = url;
  const std::string state = fmt::format(
      R"({{"proxyUrl":"{0}","upstreams":[{{"name":"anthropic","url":"https://api.anthropic.com"}}],)"
      R"("webProxy":{{"url":"{0}","hosts":[{{"address":"api.anthropic.com:443"}}]}}}})",
      url);
  const auto connect = home.Spawn({"connect", "claude"});
  while (connect->Running()) {
    if (!impostor.HasCaller(std::chrono::milliseconds(20))) continue;
    Wire wire = impostor.Accept();
    const std::string body = wire.Read().head.starts_with("GET /v1/ca.pem")
                                 ? SelfSigned("DNS:api.anthropic.com").certificate_chain
                                 : state;
    wire.Send(fmt::format("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{}",
                          body.size(), body));
  }
  EXPECT_FALSE(std::filesystem::exists(home.Path(".claude")));
  return connect->Err();
}

TEST_F(ConnectingTest, AnAuthorityWithNoConstraintsIsRefused) {
  WireServer impostor;
  EXPECT_THAT(ConnectTo(impostor, home_), HasSubstr("not safe to trust"));
}

TEST_F(ConnectingTest, AnotherUsersPortIsRefused) {
  if (geteuid() != 0 || seteuid(4711) != 0) GTEST_SKIP() << "this needs root";
  WireServer impostor;
  ASSERT_EQ(seteuid(0), 0);
  EXPECT_THAT(ConnectTo(impostor, home_), HasSubstr("held by a process of user 4711"));
}

TEST_F(WebProxySetupTest, RootLeavesAUsersFilesTheirs) {
  constexpr uid_t kUser = 4711;
  home_.environment.erase("HTTPS_PROXY");
  home_.environment["HOME"] = home_.Path("user");
  const std::string file = home_.Write("user/.claude/settings.json", "{}");
  std::filesystem::permissions(home_.path(), std::filesystem::perms::others_exec,
                               std::filesystem::perm_options::add);
  for (const std::string& path : {home_.Path("user"), home_.Path("user/.claude"), file}) {
    if (chown(path.c_str(), kUser, kUser) != 0) GTEST_SKIP() << "this needs root";
  }
  home_.Ok({"connect", "claude"});
  home_.Ok({"connect", "gemini"});
  EXPECT_THAT(Contents(file), HasSubstr("HTTPS_PROXY"));
  for (const auto& entry : std::filesystem::recursive_directory_iterator(home_.Path("user"))) {
    struct stat status{};
    ASSERT_EQ(stat(entry.path().c_str(), &status), 0);
    EXPECT_EQ(status.st_uid, kUser) << entry.path();
  }
}

}  // namespace
}  // namespace secateur::testing
