// An agent that has served before starts whatever has gone wrong since, and loses nothing unsaid.
#include <filesystem>
#include <future>

#include <absl/time/clock.h>
#include <unistd.h>

#include "agent/runtime/agent.h"
#include "common/http/socket.h"
#include "common/sql/sqlite.h"
#include "tests/agent/runtime/fixture.h"

namespace secateur::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

bool Logs(Service& service, std::string_view text) {
  return WaitUntil([&] { return service.process().Err().find(text) != std::string::npos; });
}

// Holds a database's write lock while it lives.
class DatabaseLock {
 public:
  explicit DatabaseLock(const std::string& path) {
    std::promise<void> locked;
    holder_ = std::async(std::launch::async, [&, path] {
      return sql::OpenSqlite(path)->Write([&](sql::Connection&) {
        locked.set_value();
        release_.get_future().wait();
        return absl::OkStatus();
      });
    });
    locked.get_future().wait();
  }
  ~DatabaseLock() { release_.set_value(); }

 private:
  std::promise<void> release_;
  std::future<absl::Status> holder_;
};

TEST_F(AgentTest, ATypoThatItToleratedDoesNotStopItsRestartButStopsAFirstStart) {
  AgentProcess agent(home_, stand_in_, FileFlags());
  home_.Write("c.yaml", "pipline: [");
  ASSERT_TRUE(Logs(agent, "keeping the last good config"));
  for (const bool gone : {false, true}) {
    EXPECT_EQ(agent.Stop(), 0);
    if (gone) fs::remove(home_.Path("c.yaml"));
    agent.Start();
    EXPECT_TRUE(Prunes(agent));
    EXPECT_TRUE(Logs(agent, "serving on the last good config"));
    EXPECT_THAT(TextAt(agent.Api("/v1/state"), "/configError"), HasSubstr("c.yaml"));
  }
  home_.Write("c.yaml", "");
  EXPECT_TRUE(WaitUntil([&] { return !Prunes(agent); }));

  EXPECT_EQ(agent.Stop(), 0);
  const CliResult other =
      home_.Cli({"agent", "--data", home_.Path("agent"), "--listen", "127.0.0.1:0", "--api-listen",
                 "127.0.0.1:0", "--config", home_.Write("other.yaml", "pipline: [")});
  EXPECT_NE(other.exit_code, 0);
  EXPECT_THAT(other.err, HasSubstr("other.yaml"));
}

TEST_F(AgentTest, ItServesWhileItsApiPortIsTaken) {
  AgentProcess agent(home_, stand_in_, FileFlags());
  EXPECT_EQ(agent.Stop(), 0);
  auto squatter = http::Listen({"127.0.0.1", agent.api_port.number()});
  ASSERT_OK(squatter.status());
  const std::unique_ptr<Process> process = home_.Spawn(agent.arguments);
  ASSERT_TRUE(WaitUntil([&] { return process->Err().find("proxy on") != std::string::npos; }));
  EXPECT_TRUE(Prunes(agent));
  *squatter = http::Socket();
  EXPECT_TRUE(WaitUntil([&] {
    return standin::OverHttp(agent.api_port.url())({.target = "/healthz", .method = "GET"})
               .status == 200;
  }));
}

TEST_F(AgentTest, UpServesWithItsDashboardsPortTakenOrItsDatabaseDamaged) {
  UpProcess up(home_, stand_in_);
  home_.Ok({"lists", "set", "all", "--remove", "Workflow"});
  up.AwaitList("all", 1);
  EXPECT_EQ(up.Stop(), 0);
  {
    const auto squatter = http::Listen({"127.0.0.1", up.http_port.number()});
    ASSERT_OK(squatter.status());
    up.Start();
    EXPECT_TRUE(Logs(up, "the server is not working: --http-listen"));
    EXPECT_TRUE(Prunes(up));
  }
  EXPECT_TRUE(WaitUntil([&] {
    return up.process().Out().find("secateur is up") != std::string::npos &&
           IntAt(home_.OkJson({"usage"}), "/totals/requests") == 1;
  }));

  EXPECT_EQ(up.Stop(), 0);
  home_.Write(".local/share/secateur/server.db", std::string(8192, 'x'));
  up.Start();
  EXPECT_TRUE(Logs(up, "server.db"));
  EXPECT_TRUE(Prunes(up));
  EXPECT_EQ(up.Stop(), 0);
}

TEST_F(AgentTest, AClockFortyDaysAheadDropsNoFigureAndNoPin) {
  standin::Conversation talk = Open();
  for (const int days : {0, 40, 0}) {
    const std::string file =
        home_.Write("c.yaml", tasks_ == 1 ? HostFileWith("{remove: [Workflow]}") : "");
    ASSERT_OK_AND_ASSIGN(
        const auto agent,
        agent::Agent::Start({.data_folder = home_.Path("agent"),
                             .config_file = file,
                             .proxy = {.listen = {.host = "127.0.0.1"}},
                             .upstreams = {"anthropic=" + stand_in_.server->url()},
                             .api_listen = {.host = "127.0.0.1"},
                             .clock = [days] { return absl::Now() + absl::Hours(24 * days); }}));
    const standin::Transport proxy = standin::OverHttp(agent->proxy_url() + "/anthropic");
    standin::Conversation other = Open();
    EXPECT_EQ((days == 0 ? talk : other).Turn(proxy, {.calls = {{"Read"}}}).status, 200);
    if (days != 0) continue;
    EXPECT_TRUE(WaitUntil([&] {
      return IntAt(GetJson(agent->api_url() + "/v1/usage?window=1h&resolution=minute"),
                   "/totals/requests") == tasks_ / 2;
    }));
  }
  EXPECT_EQ(stand_in_.provider.GetBill().refused_requests, 0);
}

TEST_F(JoinedAgentTest, ItServesWithItsTokenFileGoneOrItsIdentityDamaged) {
  const Arguments join = server_.JoinFlags();
  AgentProcess agent(home_, stand_in_,
                     {join[0], join[1], "--token-file", home_.Write("token", join[3] + "\r\n")});
  agent.AwaitList("all", 1);
  EXPECT_EQ(agent.Stop(), 0);
  fs::remove(home_.Path("token"));
  agent.Start();
  EXPECT_TRUE(Logs(agent, "goes on without a token"));
  EXPECT_TRUE(Prunes(agent));
  EXPECT_TRUE(BooksAll());

  EXPECT_EQ(agent.Stop(), 0);
  home_.Write("agent/identity", "damaged");
  agent.Start();
  EXPECT_TRUE(Logs(agent, "without its server"));
  EXPECT_TRUE(Prunes(agent));

  EXPECT_EQ(agent.Stop(), 0);
  fs::remove_all(home_.Path("agent"));
  EXPECT_THAT(home_.Cli(agent.arguments).err, HasSubstr("token: No such file"));
}

TEST_F(JoinedAgentTest, ADamagedDatabaseLeavesTheSameHostAndAFlaggedGap) {
  AgentProcess agent(home_, stand_in_, server_.JoinFlags());
  EXPECT_TRUE(Prunes(agent));
  const std::string name = TextAt(agent.Api("/v1/state"), "/link/hostName");
  EXPECT_EQ(agent.Stop(), 0);
  std::string bytes = Contents(home_.Path("agent/agent.db"));
  home_.Write("agent/agent.db", bytes.replace(bytes.size() - 4096, 100, 100, '\xff'));
  agent.Start();
  EXPECT_TRUE(WaitUntil([&] { return TextAt(agent.Api("/v1/state"), "/link/hostName") == name; }));
  EXPECT_EQ(GapHosts(), 1);
  EXPECT_EQ(home_.OkJson({"agents"}).at("hosts").as_array().size(), 1U);
  EXPECT_EQ(IntAt(agent.Api("/v1/usage"), "/gapHosts"), 1);
}

TEST_F(JoinedAgentTest, ARunWithoutJoinDeliversItsFiguresLater) {
  AgentProcess agent(home_, stand_in_, server_.JoinFlags());
  EXPECT_TRUE(Prunes(agent));
  EXPECT_EQ(agent.Stop(), 0);
  const Arguments joined = agent.arguments;
  agent.arguments.resize(joined.size() - 4);
  agent.Start();
  for (int i = 0; i < 8; ++i) EXPECT_FALSE(Prunes(agent));
  EXPECT_EQ(agent.Stop(), 0);
  agent.arguments = joined;
  agent.Start();
  EXPECT_TRUE(BooksAll());
  EXPECT_EQ(GapHosts(), 0);
}

TEST_F(JoinedAgentTest, ADatabaseThatIsLockedForAMomentAtTheStopLosesNothing) {
  AgentProcess agent(home_, stand_in_, server_.JoinFlags());
  {
    const DatabaseLock lock(home_.Path("agent/agent.db"));
    for (int i = 0; i < 10; ++i) EXPECT_TRUE(Prunes(agent));
    agent.process().Signal(SIGTERM);
    // Longer than SQLite waits.
    absl::SleepFor(absl::Seconds(11));
  }
  EXPECT_EQ(agent.process().Wait(), 0);
  EXPECT_TRUE(BooksAll());
  EXPECT_EQ(GapHosts(), 0);
}

TEST_F(JoinedAgentTest, FiguresThatCannotBeStoredAtTheStopAreFlagged) {
  AgentProcess agent(home_, stand_in_, server_.JoinFlags());
  const auto run = [&](const char* script) {
    ASSERT_OK(sql::OpenSqlite(home_.Path("agent/agent.db"))->Write([&](sql::Connection& db) {
      return db.RunScript(script);
    }));
  };
  run("CREATE TRIGGER broken BEFORE INSERT ON ledger BEGIN SELECT RAISE(FAIL, 'broken'); END");
  EXPECT_TRUE(Prunes(agent));
  EXPECT_NE(agent.Stop(), 0);
  EXPECT_THAT(agent.process().Err(), HasSubstr("the last figures are lost"));
  run("DROP TRIGGER broken");
  agent.Start();
  EXPECT_TRUE(WaitUntil([&] { return GapHosts() == 1; }));
  EXPECT_EQ(IntAt(agent.Api("/v1/usage"), "/gapHosts"), 1);
}

// Returns once the old process has ended too.
void ExpectSuccessorServesBesideALongAnswer(Home& home, StandIn& stand_in, ProxyService& service) {
  standin::Conversation slow({.tools = standin::SampleTools({"Read", "Workflow"}), .stream = true});
  ASSERT_EQ(slow.Turn(service.To("anthropic"), {.calls = {{"Read"}}}).status, 200);
  auto answer = std::async(std::launch::async, [&] {
    return slow.Turn(service.To("anthropic"), {.calls = {{"Read"}}, .at_chunk = 2, .hold = true});
  });
  ASSERT_TRUE(WaitUntil([&] { return stand_in.provider.Log().size() == 2; }));
  service.process().Signal(SIGTERM);
  const std::unique_ptr<Process> successor = home.Spawn(service.arguments);
  EXPECT_TRUE(WaitUntil([&] { return successor->Err().find("connected to") != std::string::npos; }))
      << successor->Err();
  home.Ok({"lists", "set", "all", "--remove", ""});
  EXPECT_TRUE(WaitUntil([&] { return home.Cli({"status"}).exit_code == 0; }));
  service.AwaitList("all", 2);
  standin::Conversation quick({.tools = standin::SampleTools({"Read"}), .prompt = "Quick."});
  EXPECT_EQ(quick.Turn(service.To("anthropic"), {}).status, 200);
  EXPECT_TRUE(service.process().Running());

  stand_in.server->Release();
  EXPECT_EQ(answer.get().status, 200);
  EXPECT_EQ(service.process().Wait(), 0);
  EXPECT_EQ(slow.Turn(service.To("anthropic"), {}).status, 200);
  EXPECT_EQ(stand_in.provider.GetBill().refused_requests, 0);
  EXPECT_TRUE(WaitUntil([&] { return IntAt(home.OkJson({"usage"}), "/totals/requests") == 4; }));
  EXPECT_EQ(IntAt(home.OkJson({"usage"}), "/gapHosts"), 0);
}

TEST_F(JoinedAgentTest, ASuccessorWaitsForNoAnswer) {
  AgentProcess agent(home_, stand_in_, server_.JoinFlags());
  ExpectSuccessorServesBesideALongAnswer(home_, stand_in_, agent);
}

TEST_F(AgentTest, UpsSuccessorWaitsForNoAnswer) {
  UpProcess up(home_, stand_in_);
  home_.Ok({"lists", "set", "all", "--remove", "Workflow"});
  up.AwaitList("all", 1);
  ExpectSuccessorServesBesideALongAnswer(home_, stand_in_, up);
}

TEST_F(AgentTest, BehindAServiceManagersSocketItServesOnUntilALull) {
  ASSERT_OK_AND_ASSIGN(const http::Socket held, http::Listen({"127.0.0.1", 0}));
  agent::AgentOptions options{.data_folder = home_.Path("agent"),
                              .upstreams = {"anthropic=" + stand_in_.server->url()},
                              .api_listen = {.host = "127.0.0.1"}};
  options.proxy.inherited_socket = dup(held.descriptor());
  ASSERT_OK_AND_ASSIGN(const auto agent, agent::Agent::Start(std::move(options)));
  const standin::Transport proxy = standin::OverHttp(agent->proxy_url() + "/anthropic");
  auto slow = std::async(std::launch::async,
                         [&, talk = Open()]() mutable { return talk.Turn(proxy, {.hold = true}); });
  ASSERT_TRUE(WaitUntil([&] { return stand_in_.provider.Log().size() == 1; }));
  EXPECT_FALSE(agent->Drain(absl::Milliseconds(10)));
  EXPECT_EQ(Open().Turn(proxy, {}).status, 200);
  stand_in_.server->Release();
  EXPECT_EQ(slow.get().status, 200);
  EXPECT_TRUE(WaitUntil([&] { return agent->Drain(absl::Milliseconds(10)); }));
}

}  // namespace
}  // namespace secateur::testing
