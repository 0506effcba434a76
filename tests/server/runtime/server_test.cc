// The server and the agent's uplink, over real gRPC and mutual TLS.

#include <filesystem>

#include "common/pki/certificates.h"
#include "common/sql/sqlite.h"
#include "server/store/database.h"
#include "tests/harness/process.h"
#include "tests/server/runtime/uplink_fixture.h"

namespace secateur::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::Contains;
using ::testing::HasSubstr;

TEST_F(UplinkTest, ConfigComesDownAndFiguresGoUpAcrossAServerRestart) {
  auto agent = Join("a", NewToken(""));
  EXPECT_EQ(agent->lists, 0);
  SetList();
  EXPECT_TRUE(WaitUntil([&] { return agent->lists == 1; }));

  server_.reset();
  agent->Spend(7);
  EXPECT_THAT(ErrorOf(agent->uplink->Flush(kLong)), HasSubstr("is not available"));
  agent.reset();
  agent = Join("a", "");
  EXPECT_EQ(agent->lists, 1);
  EXPECT_EQ(agent->uplink->state().backlog, 1);

  Start();
  EXPECT_TRUE(WaitUntil([&] { return Usage().totals().cost_micros() == 7; }));
  agent->Spend(20);
  EXPECT_OK(agent->uplink->Flush(kLong));
  EXPECT_EQ(Usage().totals().cost_micros(), 27);
  EXPECT_EQ(Usage().gap_hosts(), 0);
}

TEST_F(UplinkTest, AServerThatIsNotTheTokensNeverSeesTheSecret) {
  const std::string token = NewToken("");
  options_.data_folder = folder_.Path("impostor");
  Start();
  const auto agent = Join("a", token);
  EXPECT_THAT(agent->uplink->state().error, HasSubstr("certificate"));
  EXPECT_EQ(agent->lists, -1);
}

TEST_F(UplinkTest, RevokingEndsTheStream) {
  const auto agent = Join("a", NewToken(""));
  Admin<v1::RevokeHostResponse, v1::RevokeHostRequest>("host: 'a'");
  EXPECT_TRUE(WaitUntil([&] { return agent->uplink->state().error == "host a was revoked"; }));
}

TEST_F(UplinkTest, ARefusedTokenIsReportedAtOnce) {
  const std::string token = NewToken("max_uses: 1");
  const auto first = Join("a", token);
  const absl::Status second = Join("b", token)->uplink->WaitForConfig(kLong);
  EXPECT_TRUE(absl::IsPermissionDenied(second));
  EXPECT_THAT(ErrorOf(second), HasSubstr("used up"));
}

TEST_F(UplinkTest, ACertificateRenewsItselfWhileRunningAndAfterItHasExpired) {
  options_.certificate_lifetime = absl::Seconds(3);
  Start();
  auto agent = Join("a", NewToken("max_uses: 1"));
  const std::string first = Certificate("a");
  EXPECT_TRUE(WaitUntil([&] { return Certificate("a") != first; }));
  agent.reset();
  const absl::Time expiry = pki::ReadHostCertificate(Certificate("a"))->expire_time;
  ASSERT_TRUE(WaitUntil([&] { return absl::Now() > expiry + absl::Seconds(1); }));
  EXPECT_OK(Join("a", "")->uplink->WaitForConfig(kLong));
  EXPECT_EQ(Hosts(), 1);
}

TEST_F(UplinkTest, TwoCopiesOfOneDiskBecomeTwoHosts) {
  Join("image", NewToken("max_uses: 1"))->Spend(1);
  std::vector<std::unique_ptr<Agent>> agents;
  for (const char* name : {"a", "b"}) {
    fs::copy(folder_.Path("image"), folder_.Path(name));
    agents.push_back(Join(name, ""));
    agents.back()->Spend(10);
  }
  for (const auto& agent : agents) {
    EXPECT_TRUE(WaitUntil([&] { return agent->uplink->Flush(kLong).ok(); }));
  }
  EXPECT_EQ(Usage().totals().cost_micros(), 21);
  EXPECT_EQ(Hosts(), 2);
}

TEST_F(UplinkTest, AThrowawayAgentLeavesTheListAndIsFlaggedOnlyIfItDidNotFlush) {
  auto agent = Join("tidy", NewToken(""), /*ephemeral=*/true);
  agent->Spend(5);
  EXPECT_OK(agent->uplink->Flush(kLong));
  agent.reset();
  EXPECT_TRUE(WaitUntil([&] { return Hosts() == 0; }));
  EXPECT_EQ(Usage().totals().cost_micros(), 5);
  EXPECT_EQ(Usage().gap_hosts() + Usage().late_hosts(), 0);
  Join("abrupt", NewToken(""), /*ephemeral=*/true);
  EXPECT_TRUE(WaitUntil([&] { return Usage().gap_hosts() == 1; }));
}

TEST_F(UplinkTest, ARestoredServerGetsBackItsFiguresAndTheHostsThatJoinedSince) {
  const std::string token = NewToken("labels { key: 'team' value: 'red' }");
  ASSERT_OK(server::BackUp(server_->database(), folder_.Path("backup.db"), absl::Now()));
  const auto agent = Join("a", token);
  agent->Spend(9);
  EXPECT_OK(agent->uplink->Flush(kLong));
  server_.reset();
  fs::rename(folder_.Path("backup.db"), server::DatabasePath(options_.data_folder));
  Start();
  EXPECT_TRUE(WaitUntil([&] { return Usage().totals().cost_micros() == 9; }));
  EXPECT_THAT(Usage().notes(), Contains(HasSubstr("restored from a backup")));
  EXPECT_EQ((Admin<v1::ListHostsResponse, v1::ListHostsRequest>("hosts: 'team=red'").total_size()),
            1);
}

TEST_F(ServerTest, ASecondServerOnTheSameFolderIsRefused) {
  options_.listen = "127.0.0.1:0";
  EXPECT_THAT(ErrorOf(server::Server::Start(options_)), HasSubstr("a server is running on"));
}

TEST_F(UplinkTest, HostsWithoutTheirAuthorityStopTheServerFromStarting) {
  Join("a", NewToken(""));
  server_.reset();
  fs::remove_all(options_.data_folder + "/pki");
  EXPECT_THAT(ErrorOf(server::Server::Start(options_)), HasSubstr("pki is missing"));
}

TEST_F(ServerTest, APortInUseIsAnError) {
  options_.data_folder = folder_.Path("second");
  EXPECT_THAT(ErrorOf(server::Server::Start(options_)),
              HasSubstr("cannot listen on " + options_.listen));
}

TEST_F(ServerTest, TheAdminContextStaysUntilItsTokenIsRevoked) {
  const std::string token = server_->admin().token;
  Start();
  EXPECT_EQ(server_->admin().token, token);
  Admin<v1::RevokeTokenResponse, v1::RevokeTokenRequest>("token: 'admin'");
  Start();
  EXPECT_EQ(Http("GET", "/v1/usage", token).status, 401);
  EXPECT_EQ(Http("GET", "/v1/usage", server_->admin().token).status, 200);
}

TEST_F(ServerTest, SecretsAreForTheOwnerAloneAndNotInTheDatabase) {
  const std::string token = server_->admin().token;
  for (const auto& entry : fs::recursive_directory_iterator(options_.data_folder)) {
    EXPECT_EQ(entry.status().permissions() & (fs::perms::group_all | fs::perms::others_all),
              fs::perms::none)
        << entry.path();
  }
  server_.reset();
  const std::string database = Contents(server::DatabasePath(options_.data_folder));
  EXPECT_EQ(database.find(token), std::string::npos);
  EXPECT_EQ(database.find("PRIVATE KEY"), std::string::npos);
}

TEST_F(ServerTest, AnUpgradeIsPrecededByABackup) {
  server_.reset();
  ASSERT_OK(
      sql::OpenSqlite(server::DatabasePath(options_.data_folder))->Write([](sql::Connection& db) {
        return db.RunScript(
            "DELETE FROM migrations WHERE name IN ('0002_ledger.sql', '0010_half_hours.sql');"
            "DROP TABLE cursors; DROP TABLE gaps;"
            "DROP TABLE ledger_keys; DROP TABLE ledger; DROP TABLE ledger_horizons;"
            "DROP TABLE tool_evidence; DROP TABLE called_tools; DROP TABLE revision_evidence");
      }));
  Start();
  const std::string backup = fs::directory_iterator(options_.data_folder + "/backups")->path();
  EXPECT_OK(sql::OpenSqlite(backup)->Read([](sql::Connection& db) {
    EXPECT_FALSE(db.Execute("SELECT 1 FROM ledger").ok());
    return db.Execute("SELECT 1 FROM tokens");
  }));
}

TEST_F(ServerTest, HttpTakesAndGivesJsonWithCountsAsNumbers) {
  const std::string token = server_->admin().token;
  EXPECT_THAT(
      Http("POST", "/v1/rpc/SetList", token, R"({"patch":{"name":"l","alsoRemove":["T"]}})").body,
      HasSubstr(R"("name":"l","revision":1,)"));
  EXPECT_THAT(Http("GET", "/v1/usage?window=24h", token).body, HasSubstr(R"("costMicros":0,)"));
  EXPECT_EQ(Http("GET", "/v1/usage?widow=24h", token).status, 400);
  EXPECT_EQ(Http("POST", "/v1/rpc/SetList", token, R"({"pach":{}})").status, 400);
  EXPECT_EQ(
      Http("POST", "/v1/rpc/DeleteList", token, R"({"name":"l","options":{"expectedRevision":7}})")
          .status,
      409);
  EXPECT_THAT(Http("GET", "/metrics", token).body, HasSubstr("\nsecateur_fleet_lists 1\n"));
}

TEST_F(ServerTest, AnOperatorsOwnCertificateLeavesTheFleetsInPlace) {
  const std::string command = fmt::format(
      "cd {} && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "
      "own.key "
      "-out own.pem -subj /CN=fleet.test -addext subjectAltName=DNS:fleet.test 2>/dev/null",
      folder_.path());
  ASSERT_EQ(Process({"/bin/sh", "-c", command}, {{"PATH", "/usr/bin"}}, folder_.path()).Wait(), 0);
  options_.certificate_file = folder_.Path("own.pem");
  options_.key_file = folder_.Path("own.key");
  Start();
  EXPECT_FALSE(NewToken("").empty());
  Process client(
      {"/usr/bin/openssl", "s_client", "-connect", options_.listen, "-alpn", "h2", "-CAfile",
       "own.pem", "-verify_hostname", "fleet.test", "-servername", "fleet.test"},
      {}, folder_.path());
  client.Wait();
  EXPECT_THAT(client.Out(), HasSubstr("Verification: OK"));
}

}  // namespace
}  // namespace secateur::testing
