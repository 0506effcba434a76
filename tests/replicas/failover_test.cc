// Three replicas behind HAProxy, under simulated agents and real ones that relay conversations.

#include <filesystem>
#include <list>
#include <thread>

#include <absl/synchronization/mutex.h>
#include <absl/time/clock.h>

#include "common/http/socket.h"
#include "common/rpc/context_file.h"
#include "secateur/v1/admin_access.pb.h"
#include "secateur/v1/admin_lists.pb.h"
#include "tests/bench/crowd/crowd.h"
#include "tests/support/postgres/postgres.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using bench::Must;
using ::testing::ElementsAre;
using ::testing::StartsWith;

constexpr int kReplicas = 3;
constexpr int kSimulated = 3000;
constexpr int kReal = 4;
// Each simulated agent uploads this many, one every 15 seconds.
constexpr int kBatches = 5;
constexpr absl::Duration kTimeout = absl::Minutes(3);

struct Replica {
  Replica(const std::string& url, const std::string& pki) {
    std::filesystem::create_directory(home.Path("server"));
    std::filesystem::copy(pki, home.Path("server/pki"));
    home.environment["SECATEUR_DATABASE"] = url;
    server.emplace(home);
  }

  rpc::Endpoint Admin() const { return Must(rpc::ReadContextFile(home.Path("server/admin.yaml"))); }

  int Streams() const {
    const std::string page =
        standin::OverHttp(server->http_port.url() + "/metrics")(
            {.headers = {{"Authorization", "Bearer " + Admin().token}}, .method = "GET"})
            .Body();
    constexpr std::string_view kGauge = "\nsecateur_server_streams ";
    return std::stoi(page.substr(page.find(kGauge) + kGauge.size()));
  }

  Home home;
  std::optional<ServerProcess> server;
};

// A real agent, with a provider and a client of its own.
struct Laptop {
  explicit Laptop(const Arguments& flags) : agent(home, stand_in, flags) {}

  void Work(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      standin::Conversation talk({.tools = standin::SampleTools({"Read", "Workflow", "Cron"})});
      for (int turn = 0; turn < 3; ++turn) {
        if (talk.Turn(agent.To("anthropic"), {.calls = {{"Read"}}}).status != 200) ++failed;
        absl::SleepFor(absl::Milliseconds(100));
      }
    }
  }

  Home home;
  StandIn stand_in{{.log_limit = 0}};
  AgentProcess agent;
  int failed = 0;
  std::jthread user{[this](const std::stop_token& stop) { Work(stop); }};
};

class FailoverTest : public ::testing::Test {
 protected:
  FailoverTest() {
    absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
    std::signal(SIGPIPE, SIG_IGN);
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    http::AllowAllDescriptors();

    home_.Ok({"server", "init", "--data", "fleet"});
    const std::string url = postgres_.NewDatabase();
    std::string config = fmt::format(
        "global\n maxconn 4000\ndefaults\n mode tcp\n timeout connect 5s\n timeout client 2m\n"
        " timeout server 2m\n option redispatch\nlisten agents\n bind {}\n balance leastconn\n"
        " option httpchk GET /healthz\n",
        balancer_port_.address());
    for (int i = 0; i < kReplicas; ++i) {
      const ServerProcess& server = *replicas_.emplace_back(url, home_.Path("fleet/pki")).server;
      config += fmt::format(" server replica{} {} check port {}\n", i, server.grpc_port.address(),
                            server.http_port.number());
    }
    balancer_.emplace(
        Arguments{"/usr/sbin/haproxy", "-db", "-f", home_.Write("haproxy.cfg", config)},
        Environment(), home_.path());

    admin_ = replicas_.front().Admin();
    admin_.address = balancer_port_.address();
    EXPECT_OK(rpc::WriteContextFile(home_.Path("admin.yaml"), admin_));
    home_.environment["SECATEUR_CONTEXT"] = home_.Path("admin.yaml");
    EXPECT_TRUE(WaitUntil([&] { return home_.Cli({"lists"}).exit_code == 0; })) << balancer_->Err();
  }

  // Oldest first; none while the fleet cannot be asked.
  std::vector<std::string> RolloutLog() const {
    v1::ListAuditEntriesRequest request;
    request.set_action("rollout.");
    const auto log = rpc::Client(admin_).Call<v1::ListAuditEntriesResponse>(request);
    std::vector<std::string> lines;
    if (!log.ok()) return lines;
    for (const v1::AuditEntry& entry : log->entries()) lines.insert(lines.begin(), entry.detail());
    return lines;
  }

  void AwaitStep(size_t step) const {
    ASSERT_TRUE(WaitUntil([&] { return RolloutLog().size() > step; }, kTimeout));
    fmt::print("{}\n", RolloutLog().at(step));
  }

  // Every agent that is late counts against the other replicas, whichever it is on.
  void TimeAChange(bench::Crowd& crowd, const Replica& replica, int round) const {
    const int others = kSimulated + kReal - replica.Streams();
    v1::SetListRequest request;
    request.mutable_patch()->set_name("timed");
    request.mutable_patch()->add_also_keep(fmt::format("Tool{}", round));
    crowd.configs_changed = 0;
    const absl::Time start = absl::Now();
    Must(rpc::Client(replica.Admin()).Call<v1::SetListResponse>(request));
    while (crowd.configs_changed < kSimulated - others / 100 && absl::Now() - start < kTimeout) {
      absl::SleepFor(absl::Milliseconds(2));
    }
    const double seconds = bench::SecondsSince(start);
    fmt::print("a change reached 99% of the other replicas' {} agents in {:.2f} s\n", others,
               seconds);
    EXPECT_LT(seconds, 2);
    EXPECT_TRUE(WaitUntil([&] { return crowd.configs_changed == kSimulated; }));
  }

  Json Totals(const std::string& hosts, const std::string& group = "") const {
    return home_.OkJson({"usage", "--hosts", hosts, "--group", group}).at("totals");
  }

  Postgres postgres_{/*durable=*/true};
  Home home_;
  std::list<Replica> replicas_;
  const Port balancer_port_;
  std::optional<Process> balancer_;
  rpc::Endpoint admin_;
};

TEST_F(FailoverTest, ARolloutAndTheLedgerOutliveEachReplicaAndPostgres) {
  home_.Ok({"lists", "set", "all", "--remove", "Workflow"});
  const std::string token = home_.Ok({"tokens", "create"});
  bench::Crowd crowd(balancer_port_.address(), token, kSimulated);
  crowd.Connect();
  std::list<Laptop> laptops;
  for (int i = 0; i < kReal; ++i) {
    laptops.emplace_back(Arguments{"--join", balancer_port_.address(), "--token", token, "--name",
                                   fmt::format("laptop{}", i), "--label", "real=yes"});
  }

  const auto report = [start = absl::ToUnixSeconds(absl::Now())](int host, int64_t batch) {
    return bench::BusyMinute(host, start - batch, /*with_evidence=*/true);
  };
  crowd.Feed({report, kBatches, 1, absl::Seconds(15)});
  int round = 0;
  for (const Replica& replica : replicas_) TimeAChange(crowd, replica, ++round);

  crowd.configs_changed = 0;
  home_.Ok({"rollout", "start", "all", "--also-remove", "Cron", "--min-conversations", "0",
            "--steps", "5%:10s,25%:10s,50%:10s,75%:10s,90%:10s,100%"});
  size_t step = 0;
  for (Replica& replica : replicas_) {
    AwaitStep(++step);
    fmt::print("  killing a replica with {} agents\n", replica.Streams());
    replica.server->Stop(SIGKILL);
    absl::SleepFor(absl::Seconds(6));
    replica.server->Start();
  }
  // The second outage is a crash, and lasts past the time of the next step.
  for (const auto& [signal, seconds] : {std::pair(SIGINT, 1), {SIGQUIT, 11}}) {
    AwaitStep(++step);
    fmt::print("  stopping PostgreSQL for {} s\n", seconds);
    postgres_.Stop(signal);
    absl::SleepFor(absl::Seconds(seconds));
    postgres_.Start();
  }
  AwaitStep(++step);
  crowd.WaitUntilConnected();
  EXPECT_TRUE(WaitUntil([&] { return crowd.configs_changed >= kSimulated; }));
  EXPECT_EQ(crowd.configs_changed, kSimulated) << "each should have changed once, and stayed";
  EXPECT_THAT(
      RolloutLog(),
      ElementsAre(StartsWith("rollout 1 was scheduled"), StartsWith("rollout 1 began step 1"),
                  StartsWith("rollout 1 began step 2"), StartsWith("rollout 1 began step 3"),
                  StartsWith("rollout 1 began step 4"), StartsWith("rollout 1 began step 5"),
                  StartsWith("rollout 1 is done")));
  for (const Replica& replica : replicas_) TimeAChange(crowd, replica, ++round);

  for (Laptop& laptop : laptops) laptop.user = {};
  int number = 0;
  for (Laptop& laptop : laptops) {
    const standin::Bill bill = laptop.stand_in.provider.GetBill();
    const std::string host = fmt::format("host=laptop{}", number++);
    EXPECT_TRUE(WaitUntil([&] { return IntAt(Totals(host), "/requests") == bill.requests; }));
    const int64_t micros = IntAt(Totals(host), "/costMicros");
    fmt::print("{}: {} requests, {} failed; ledger {} micros, bill {:.3f}\n", host, bill.requests,
               laptop.failed, micros, static_cast<double>(bill.nanos) / 1000);
    EXPECT_EQ(laptop.failed, 0);
    EXPECT_LT(std::abs(micros * 1000 - bill.nanos), 1000);
  }

  int64_t sent = 0;
  for (int i = 0; i < kSimulated * kBatches; ++i) {
    const v1::Report batch = report(i / kBatches, i % kBatches);
    for (const v1::LedgerRow& row : batch.rows()) sent += row.counts().cost_micros();
  }
  ASSERT_TRUE(WaitUntil([&] { return crowd.fed(); }, kTimeout));
  for (const char* group : {"host", "label:team", "model"}) {
    EXPECT_EQ(IntAt(Totals("!real", group), "/costMicros"), sent) << "by " << group;
  }
  fmt::print("simulated agents: ledger {} micros, sent {}\n", IntAt(Totals("!real"), "/costMicros"),
             sent);
  EXPECT_EQ(IntAt(home_.OkJson({"usage"}), "/gapHosts"), 0);
}

}  // namespace
}  // namespace secateur::testing
