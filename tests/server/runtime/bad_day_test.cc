// A server that has lost its database, has the wrong time, or is crowded.
#include <filesystem>
#include <future>
#include <list>

#include <grpcpp/grpcpp.h>

#include "common/protos/schema.h"
#include "secateur/v1/link.pb.h"
#include "secateur/v1/rollout.pb.h"
#include "server/rpc/acceptor.h"
#include "server/runtime/credentials.h"
#include "server/store/database.h"
#include "tests/harness/process.h"
#include "tests/server/runtime/uplink_fixture.h"
#include "tests/support/postgres/postgres.h"
#include "tests/support/wire/wire.h"

namespace secateur::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

constexpr int64_t kYear = int64_t{365} * 86'400;

class BadDayTest : public UplinkTest {
 protected:
  std::string StartError() { return ErrorOf(server::Server::Start(options_)); }

  void RemoveDatabase() {
    server_.reset();
    for (const char* suffix : {"", "-wal", "-shm"}) fs::remove(DatabaseFile() + suffix);
  }
  std::string DatabaseFile() const { return server::DatabasePath(options_.data_folder); }

  int64_t Int(const std::string& query) {
    int64_t value = 0;
    EXPECT_OK(server_->database().Read([&](sql::Connection& db) {
      value = db.QueryInt(query).value().value_or(0);
      return absl::OkStatus();
    }));
    return value;
  }

  // Starts a replica, with the fixture's pki, on an empty database.
  void StartAsNewReplica() {
    fs::create_directory(folder_.Path("replica"));
    fs::copy(options_.data_folder + "/pki", folder_.Path("replica/pki"));
    options_.data_folder = folder_.Path("replica");
    options_.database_url = Postgres::Shared().NewDatabase();
    Start();
  }
};

TEST_F(BadDayTest, AMissingOrEmptyDatabaseBesideTheFleetsKeysIsRefused) {
  RemoveDatabase();
  EXPECT_THAT(StartError(), HasSubstr("restore a backup"));
  EXPECT_FALSE(fs::exists(DatabaseFile()));
  folder_.Write("server/server.db", "");
  EXPECT_THAT(StartError(), HasSubstr("restore a backup"));
  // As a mistaken `server backup` or an older version leaves it.
  ASSERT_OK(server::OpenServerDatabase(options_.data_folder, absl::Now()).status());
  fs::remove(options_.data_folder + "/admin.yaml");
  EXPECT_THAT(StartError(), HasSubstr("restore a backup"));

  fs::remove_all(options_.data_folder);
  ASSERT_OK(server::LoadAuthority(options_.data_folder, true, absl::Now()).status());
  Start();
  EXPECT_EQ(Hosts(), 0);
}

TEST_F(BadDayTest, AnEmptyPostgresTakesNoListFromAHostAndAdmitsNone) {
  SetList();
  const auto agent = Join("a", NewToken(""));
  seconds_ahead_ = 5;
  StartAsNewReplica();
  EXPECT_TRUE(
      WaitUntil([&] { return agent->uplink->state().error.find("restore") != std::string::npos; }));
  EXPECT_EQ(agent->lists, 1);
  EXPECT_EQ(Hosts(), 0);

  server_.reset();
  options_.database_url = Postgres::Shared().NewDatabase();
  EXPECT_THAT(StartError(), HasSubstr("the database is empty"));
}

TEST_F(BadDayTest, WhatWasRevokedSinceABackupStaysRevoked) {
  const std::string early_token = NewToken("");
  Join("early", early_token);
  const std::string leaver = NewToken("name: 'leaver' role: ROLE_OPERATOR");
  ASSERT_OK(server::BackUp(server_->database(), folder_.Path("backup.db"), absl::Now()));
  Join("late", NewToken(""));
  Join("innocent", NewToken(""));
  Admin<v1::RevokeHostResponse, v1::RevokeHostRequest>("host: 'early'");
  Admin<v1::RevokeHostResponse, v1::RevokeHostRequest>("host: 'late'");
  Admin<v1::RevokeTokenResponse, v1::RevokeTokenRequest>("token: 'leaver'");

  RemoveDatabase();
  fs::rename(folder_.Path("backup.db"), DatabaseFile());
  Start();
  EXPECT_EQ(Http("GET", "/v1/usage", leaver).status, 401);
  for (const char* name : {"early", "late"}) {
    EXPECT_THAT(ErrorOf(Join(name, "")->uplink->WaitForConfig(kLong)), HasSubstr("was revoked"));
  }
  EXPECT_THAT(ErrorOf(Join("new", early_token)->uplink->WaitForConfig(kLong)),
              HasSubstr("was revoked"));
  EXPECT_OK(Join("innocent", "")->uplink->WaitForConfig(kLong));
}

TEST_F(BadDayTest, ARevocationThatAFailoverLosesIsMadeAgain) {
  Join("a", NewToken(""));
  Admin<v1::RevokeHostResponse, v1::RevokeHostRequest>("host: 'a'");
  ASSERT_TRUE(WaitUntil([&] { return fs::exists(options_.data_folder + "/revoked"); }));
  ASSERT_OK(server_->database().Write(
      [](sql::Connection& db) { return db.Execute("UPDATE hosts SET revoked = 0"); }));
  SetList();
  EXPECT_TRUE(WaitUntil([&] { return Int("SELECT revoked FROM hosts") == 1; }));
}

TEST_F(BadDayTest, AStartWithTheClockAYearAheadDeletesMisdatesAndBeginsNothing) {
  const auto agent = Join("a", NewToken(""));
  agent->Spend(7);
  ASSERT_OK(agent->uplink->Flush(kLong));
  const int64_t pages = Int("SELECT COUNT(*) FROM ledger");

  Admin<v1::StartRolloutResponse, v1::StartRolloutRequest>(
      "patch { name: 'l' remove { names: 'A' } } plan { at: '+2400h' tz: 'UTC' steps: '100%' }");

  server_.reset();
  agent->Spend(20);
  seconds_ahead_ = kYear;
  Start();
  // Its certificate has expired by that clock, and the next is not yet valid by TLS's.
  EXPECT_FALSE(agent->uplink->Flush(absl::Seconds(1)).ok());
  absl::SleepFor(absl::Seconds(1));
  EXPECT_EQ(Int("SELECT COUNT(*) FROM ledger"), pages);
  const auto rollouts = Admin<v1::ListRolloutsResponse, v1::ListRolloutsRequest>("");
  EXPECT_EQ(rollouts.rollouts(0).rollout().state(), v1::ROLLOUT_STATE_SCHEDULED);

  seconds_ahead_ = 0;
  Start();
  EXPECT_TRUE(WaitUntil([&] { return agent->uplink->Flush(kLong).ok(); }));
  EXPECT_EQ(Usage("window: '1h' resolution: 'minute'").totals().cost_micros(), 27);
}

TEST_F(BadDayTest, AHaltWaitsForNoRead) {
  const auto agent = Join("a", NewToken(""));
  // These stand for slow queries, which the 48 calls then wait behind.
  std::promise<void> release;
  const std::shared_future<void> released = release.get_future();
  std::atomic<int> reading = 0;
  std::list<std::future<absl::Status>> calls;
  for (int i = 0; i < sql::Database::kMaxLongReaders; ++i) {
    calls.push_back(std::async(std::launch::async, [&] {
      return server_->database().ReadAtLength([&](sql::Connection&) {
        ++reading;
        released.wait();
        return absl::OkStatus();
      });
    }));
  }
  EXPECT_TRUE(WaitUntil([&] { return reading == sql::Database::kMaxLongReaders; }));
  std::list<std::future<absl::Status>> abandoned;
  for (int i = 0; i < 48; ++i) {
    abandoned.push_back(std::async(std::launch::async, [&] {
      return rpc::Client(server_->admin())
          .Call<v1::GetUsageResponse>(v1::GetUsageRequest(), absl::Seconds(1))
          .status();
    }));
  }
  for (auto& call : abandoned) EXPECT_FALSE(call.get().ok());

  EXPECT_OK(rpc::Client(server_->admin())
                .Call<v1::SetHaltResponse>(FromText<v1::SetHaltRequest>("halt: HALT_OBSERVE"),
                                           absl::Seconds(20))
                .status());
  EXPECT_EQ(Http("POST", "/v1/rpc/SetHalt", server_->admin().token, "{}").status, 200);
  release.set_value();
}

TEST_F(BadDayTest, WrongTokensTakeFewOfPostgresConnectionsAndGiveThemBack) {
  StartAsNewReplica();
  const std::string count =
      "SELECT COUNT(*) FROM pg_stat_activity WHERE datname = current_database()";
  std::list<Wire> callers;
  for (int i = 0; i < 200; ++i) {
    callers.push_back(Wire::To(*http::ParseAddress(server_->http_url().substr(7))));
  }
  for (Wire& caller : callers) {
    caller.Send("GET /v1/usage HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer no\r\n\r\n");
  }
  for (Wire& caller : callers) EXPECT_EQ(caller.Read().status, 401);
  // With the writer, and the one that listens for changes.
  EXPECT_LE(Int(count), sql::Database::kMaxReaders + 2);
  EXPECT_TRUE(WaitUntil([&] { return Int(count) <= 4; }));
}

TEST_F(BadDayTest, AStrangersBodyIsRefusedBeforeItIsRead) {
  for (const char* framing : {"Content-Length: 15000000", "Transfer-Encoding: chunked"}) {
    Wire caller = Wire::To(*http::ParseAddress(server_->http_url().substr(7)));
    caller.Send(
        fmt::format("POST /v1/rpc/Apply HTTP/1.1\r\nHost: localhost\r\n{}\r\n\r\n", framing));
    EXPECT_EQ(caller.Read().status, 401);
  }
  const std::string large = "{" + std::string(1 << 20, ' ') + "}";
  EXPECT_EQ(Http("POST", "/v1/rpc/ListLists", server_->admin().token, large).status, 200);
}

TEST_F(BadDayTest, OverGrpcOnlyAKnownCallerMaySendMuch) {
  v1::EnrollRequest flood;
  flood.set_hostname(std::string(200 << 20, 'x'));
  const rpc::Endpoint stranger{options_.listen, server_->admin().ca_certificate};
  // Current gRPC refuses it by its announced length, before we cut the connection.
  const absl::Status refusal = rpc::Client(stranger).Call<v1::EnrollResponse>(flood).status();
  EXPECT_TRUE(absl::IsUnavailable(refusal) ||
              (absl::IsResourceExhausted(refusal) && !grpc::Version().starts_with("1.51.")))
      << refusal;

  v1::GetHostRequest large;
  large.set_host(std::string(7 << 20, 'x'));
  const rpc::Client known(server_->admin());
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(known.Call<v1::GetHostResponse>(large).status().code(), absl::StatusCode::kNotFound);
  }
}

TEST_F(BadDayTest, SilentConnectionsGiveWayToRealOnes) {
  const auto agent = Join("a", NewToken(""));
  std::list<Wire> silent;
  for (size_t i = 0; i < server::Acceptor::kMaxUnproven + 8; ++i) {
    silent.push_back(Wire::To(server_->address()));
  }
  SetList();
  EXPECT_TRUE(WaitUntil([&] { return agent->lists == 1; }));
  EXPECT_EQ(agent->uplink->state().error, "");
  EXPECT_EQ(silent.front().ReadToClose(), "");
}

}  // namespace
}  // namespace secateur::testing
