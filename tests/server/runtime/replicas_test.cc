// Several servers on one PostgreSQL, and the ways there and back.

#include <filesystem>
#include <future>

#include "common/sql/postgres_watch.h"
#include "server/runtime/move.h"
#include "server/store/database.h"
#include "tests/server/runtime/uplink_fixture.h"
#include "tests/support/postgres/postgres.h"

namespace secateur::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::HasSubstr;

class ReplicasTest : public UplinkTest {
 protected:
  absl::StatusOr<server::Moved> Move() {
    return server::MoveToPostgres(options_.data_folder, url_, absl::Now());
  }

  // Turns the fixture's server into the first replica.
  void MoveAndStart() {
    server_.reset();
    ASSERT_OK(Move());
    options_.database_url = url_;
    Start();
  }

  server::ServerOptions Replica(const std::string& name, bool with_pki = true) {
    server::ServerOptions options{.data_folder = folder_.Path(name),
                                  .database_url = url_,
                                  .listen = "127.0.0.1:0",
                                  .http_listen = "127.0.0.1:0"};
    fs::create_directory(options.data_folder);
    if (with_pki) fs::copy(folder_.Path("server/pki"), options.data_folder + "/pki");
    return options;
  }

  std::unique_ptr<Agent> JoinAt(const server::Server& replica, const std::string& name) {
    const std::string own = std::exchange(options_.listen, replica.address().ToString());
    auto agent = Join(name, NewToken(""));
    options_.listen = own;
    return agent;
  }

  const std::string url_ = Postgres::Shared().NewDatabase();
};

TEST_F(ReplicasTest, AnyReplicaServesAnyAgentOrOperator) {
  MoveAndStart();
  ASSERT_OK_AND_ASSIGN(const auto other, server::Server::Start(Replica("other")));
  const auto agent = JoinAt(*other, "a");
  std::atomic<int> notices = 0;
  const auto watch =
      sql::WatchPostgres(url_, std::string(server::kChangeChannel), [&] { ++notices; });
  ASSERT_TRUE(WaitUntil([&] { return notices == 1; }));
  SetList();
  EXPECT_TRUE(WaitUntil([&] { return agent->lists == 1 && notices == 2; }));

  Start();
  EXPECT_EQ((Admin<v1::SummarizeHostsResponse, v1::SummarizeHostsRequest>("").connected()), 1);
  Admin<v1::RevokeHostResponse, v1::RevokeHostRequest>("host: 'a'");
  EXPECT_TRUE(WaitUntil([&] { return agent->uplink->state().error == "host a was revoked"; }));
}

TEST_F(ReplicasTest, FiguresThatArriveSideBySideAddUpThroughACrashOfPostgres) {
  constexpr int kAgents = 6;
  constexpr int kRounds = 40;
  MoveAndStart();
  ASSERT_OK_AND_ASSIGN(const auto second, server::Server::Start(Replica("second")));
  ASSERT_OK_AND_ASSIGN(const auto third, server::Server::Start(Replica("third")));
  const std::array replicas{server_.get(), second.get(), third.get()};
  std::vector<std::unique_ptr<Agent>> agents;
  for (int i = 0; i < kAgents; ++i)
    agents.push_back(JoinAt(*replicas[i % 3], fmt::format("a{}", i)));

  // All share one label set's pages, and bring each new model at the same time.
  for (int round = 0; round < kRounds; ++round) {
    for (const auto& agent : agents) agent->Spend(1, fmt::format("m{}", round));
    std::vector<std::jthread> flushes;
    for (const auto& agent : agents) {
      flushes.emplace_back(
          [&] { EXPECT_TRUE(WaitUntil([&] { return agent->uplink->Flush(kLong).ok(); })); });
    }
    if (round != kRounds / 2) continue;
    Postgres::Shared().Stop(SIGQUIT);
    Postgres::Shared().Start();
  }
  for (const auto& [group, count] : {std::pair("host", kAgents), {"model", kRounds}}) {
    const v1::UsageAnswer answer = Usage(fmt::format("group: '{}'", group));
    ASSERT_EQ(answer.groups_size(), count);
    for (const v1::Counts& each : answer.groups()) {
      EXPECT_EQ(each.cost_micros(), kAgents * kRounds / count) << each.group();
    }
    EXPECT_EQ(answer.gap_hosts(), 0);
  }
}

TEST_F(ReplicasTest, ThoseThatStartTogetherShareOneSchemaAuthorityAndAdminToken) {
  fs::create_directory(folder_.Path("volume"));
  std::vector<std::future<absl::StatusOr<std::unique_ptr<server::Server>>>> starts;
  for (const char* name : {"a", "b", "c", "d"}) {
    const server::ServerOptions options = Replica(name, /*with_pki=*/false);
    fs::create_directory_symlink(folder_.Path("volume"), options.data_folder + "/pki");
    starts.push_back(std::async(std::launch::async, server::Server::Start, options));
  }
  std::set<std::string> contexts;
  for (auto& start : starts) {
    ASSERT_OK_AND_ASSIGN(const auto replica, start.get());
    contexts.insert(replica->admin().ca_certificate + replica->admin().token);
  }
  EXPECT_EQ(contexts.size(), 1);
  EXPECT_THAT(ErrorOf(server::Server::Start(Replica("bare", /*with_pki=*/false))),
              HasSubstr("ca.pem is missing"));
  EXPECT_THAT(ErrorOf(server::Server::Start(Replica("stranger"))),
              HasSubstr("is not the authority of the fleet"));
}

TEST_F(ReplicasTest, ARevokedAdminTokenIsReplacedAndStaysRevoked) {
  ASSERT_OK_AND_ASSIGN(const auto first, server::Server::Start(Replica("first")));
  ASSERT_OK(rpc::Client(first->admin())
                .Call<v1::RevokeTokenResponse>(FromText<v1::RevokeTokenRequest>("token: 'admin'")));
  ASSERT_OK_AND_ASSIGN(const auto second, server::Server::Start(Replica("second")));
  const v1::GetCallerRequest who;
  EXPECT_OK(rpc::Client(second->admin()).Call<v1::GetCallerResponse>(who));
  EXPECT_THAT(ErrorOf(rpc::Client(first->admin()).Call<v1::GetCallerResponse>(who)),
              HasSubstr("was revoked"));
}

TEST_F(ReplicasTest, AMoveKeepsTheHistoryAndTheHostsAndLeavesTheSourceAlone) {
  const auto agent = Join("a", NewToken("max_uses: 1"));
  const std::string certificate = Certificate("a");
  SetList();
  agent->Spend(7);
  ASSERT_OK(agent->uplink->Flush(kLong));
  const auto audit_log = [&] {
    return Admin<v1::ListAuditEntriesResponse, v1::ListAuditEntriesRequest>("").DebugString();
  };
  const std::string history = audit_log();
  EXPECT_THAT(ErrorOf(Move()), HasSubstr("stop the server"));
  server_.reset();
  agent->Spend(20);

  const auto files = [&] {
    std::map<std::string, std::string> contents;
    for (const auto& entry : fs::recursive_directory_iterator(options_.data_folder)) {
      if (entry.is_regular_file()) contents[entry.path()] = Contents(entry.path());
    }
    return contents;
  };
  const auto before = files();
  options_.database_url = url_;
  EXPECT_THAT(ErrorOf(server::Server::Start(options_)), HasSubstr("server migrate"));
  ASSERT_OK_AND_ASSIGN(const server::Moved moved, Move());
  EXPECT_EQ(moved.totals.cost_micros(), 7);
  EXPECT_TRUE(files() == before);
  EXPECT_THAT(ErrorOf(Move()), HasSubstr("holds a fleet already"));

  Start();
  EXPECT_TRUE(WaitUntil([&] { return Usage().totals().cost_micros() == 27; }));
  EXPECT_EQ(audit_log(), history);
  EXPECT_EQ(Certificate("a"), certificate);
}

TEST_F(ReplicasTest, AMoveWhoseCopyDiffersIsUndone) {
  SetList();
  server_.reset();
  ASSERT_OK_AND_ASSIGN(const auto target, server::OpenSharedDatabase(url_, absl::Now()));
  const auto run = [&](const char* script) {
    return target->Write([&](sql::Connection& db) { return db.RunScript(script); });
  };
  ASSERT_OK(
      run("CREATE FUNCTION spoil() RETURNS trigger LANGUAGE plpgsql AS "
          "'BEGIN NEW.time := 0; RETURN NEW; END'; CREATE TRIGGER spoil BEFORE INSERT ON audit_log "
          "FOR EACH ROW EXECUTE FUNCTION spoil()"));
  EXPECT_THAT(ErrorOf(Move()), HasSubstr("table audit_log"));
  ASSERT_OK(run("DROP TRIGGER spoil ON audit_log"));
  EXPECT_OK(Move());
}

TEST_F(ReplicasTest, ABackupIsASqliteFileThatAServerCanRunOn) {
  MoveAndStart();
  const auto agent = Join("a", NewToken(""));
  agent->Spend(9);
  ASSERT_OK(agent->uplink->Flush(kLong));
  ASSERT_OK(server::BackUp(server_->database(), folder_.Path("backup.db"), absl::Now()));
  fs::rename(folder_.Path("backup.db"), server::DatabasePath(options_.data_folder));
  options_.database_url.clear();
  Start();
  EXPECT_EQ(Usage().totals().cost_micros(), 9);
  EXPECT_THAT(Usage().notes(), Contains(HasSubstr("restored from a backup")));
}

}  // namespace
}  // namespace secateur::testing
