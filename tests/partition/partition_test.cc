// Each host is a thread with a network namespace of its own, which holds an agent, a provider and a
// client. A veth pair ties it to the server's namespace.

#include <atomic>
#include <filesystem>
#include <latch>
#include <random>
#include <thread>

#include <absl/time/clock.h>
#include <sched.h>
#include <unistd.h>

#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

constexpr int kHosts = 4;
// The others are killed now and then.
constexpr int kSparedHosts = 2;
constexpr int kRounds = 3;

void Shell(const std::string& command) {
  Process shell({"/bin/sh", "-ec", command}, {{"PATH", "/usr/sbin:/usr/bin:/sbin:/bin"}}, "/");
  if (shell.Wait() != 0) throw std::runtime_error(command + ": " + shell.Err());
}

struct Host {
  int number = 0;
  std::atomic<bool> kill_now = false;
  std::atomic<int> kills = 0;
  std::atomic<int64_t> answered = 0;
  int64_t failed = 0;
  // Its agent's own ledger, and its provider's.
  Json committed;
  standin::Bill bill;
  std::thread thread;
};

class PartitionTest : public ::testing::Test {
 protected:
  void RunHost(Host& host, const std::string& token) {
    ASSERT_EQ(unshare(CLONE_NEWNET), 0);
    Shell(fmt::format(
        "ip link set lo up; ip link add eth0 type veth peer name host{0} netns {1};"
        "ip addr add 10.77.{0}.2/24 dev eth0; ip link set eth0 up;"
        "nsenter -t {1} -n sh -ec 'ip addr add 10.77.{0}.1/24 dev host{0}; ip link set host{0} up'",
        host.number, getpid()));
    Home home;
    StandIn stand_in({.log_limit = 0});
    AgentProcess agent(home, stand_in,
                       {"--join", fmt::format("10.77.{}.1:7430", host.number), "--token", token,
                        "--name", fmt::format("host{}", host.number)});
    while (traffic_) {
      standin::Conversation talk(
          {.tools = standin::SampleTools({"Read", "Workflow"}), .stream = host.number % 2 == 0});
      for (int turn = 0; turn < 3; ++turn) {
        const int status = talk.Turn(agent.To("anthropic"), {.calls = {{"Read"}}}).status;
        status == 200 ? ++host.answered : ++host.failed;
        absl::SleepFor(absl::Milliseconds(40));
      }
      if (!host.kill_now.exchange(false)) continue;
      agent.Stop(SIGKILL);
      agent.Start();
      ++host.kills;
    }
    // A clean stop commits all, so the figures read after it are final.
    agent.Stop();
    agent.Start();
    host.committed = agent.Api("/v1/usage").at("totals");
    host.bill = stand_in.provider.GetBill();
    quiet_.count_down();
    checked_.wait();
  }

  // Lets each host have some hundred more answers, which spans more than one upload.
  void Endure(const std::string& fault) {
    fmt::print("{}\n", fault);
    for (const Host& host : hosts_) marks_[host.number] = host.answered;
    ASSERT_TRUE(WaitUntil([&] {
      return std::ranges::all_of(
          hosts_, [&](const Host& h) { return h.answered > marks_[h.number] + 130; });
    }));
  }

  std::array<Host, kHosts> hosts_;
  std::array<int64_t, kHosts> marks_{};
  std::atomic<bool> traffic_ = true;
  std::latch quiet_{kHosts};
  std::latch checked_{1};
};

TEST_F(PartitionTest, TheLedgerIsExactAndNoRequestFails) {
  ASSERT_EQ(Contents("/proc/net/route").find("00000000\t"), std::string::npos)
      << "run this through ./dev test partition, which gives it a network of its own";
  Home home;
  Shell(fmt::format("ip link set lo up; mkdir {0}; mount -t tmpfs -o size=32m tmpfs {0}",
                    home.Path("server")));
  ServerProcess server(home);
  server.Stop();
  *(std::ranges::find(server.arguments, "--listen") + 1) = "0.0.0.0:7430";
  server.Start();
  home.Ok({"lists", "set", "all", "--remove", "Workflow"});
  const std::string token = server.JoinFlags().back();
  for (int i = 0; i < kHosts; ++i) {
    hosts_[i].number = i;
    hosts_[i].thread = std::thread([&, i] { RunHost(hosts_[i], token); });
  }
  Endure("no fault");

  std::mt19937_64 random(1);
  for (int round = 0; round < kRounds; ++round) {
    const int deaf = static_cast<int>(random() % kHosts);
    const int cut = (deaf + 1) % kHosts;
    Shell(fmt::format("ip route add blackhole 10.77.{}.2; ip link set host{} down", deaf, cut));
    hosts_[kSparedHosts + round % (kHosts - kSparedHosts)].kill_now = true;
    Endure(
        fmt::format("host{} hears nothing, host{} is cut off, and an agent is killed", deaf, cut));
    server.Stop(SIGKILL);
    Shell(fmt::format("ip route del blackhole 10.77.{}.2; ip link set host{} up", deaf, cut));
    if (round == 0) Endure("the server is killed and stays away");
    server.Start();
    if (round == 0) home.Ok({"server", "backup", "--data", "server", "backup.db"});
    Endure("the server is back");
  }

  Shell(fmt::format("cat /dev/zero > {} || true", home.Path("server/filler")));
  Endure("the server's disk is full");
  Endure("the server's disk is still full");
  EXPECT_THAT(server.process().Err(), ::testing::HasSubstr("disk is full"));
  std::filesystem::remove(home.Path("server/filler"));
  Endure("there is room again");
  server.Stop(SIGKILL);
  Shell(fmt::format("cd {}; rm server/server.db*; cp backup.db server/server.db", home.path()));
  server.Start();
  Endure("the server is restored from its backup");

  traffic_ = false;
  quiet_.wait();
  for (const Host& host : hosts_) {
    const auto usage = [&] {
      return home.OkJson({"usage", "--hosts", fmt::format("host=host{}", host.number)});
    };
    EXPECT_TRUE(WaitUntil([&] { return usage().at("totals") == host.committed; }))
        << usage().at("totals") << " is not " << host.committed;
    const int64_t micros = IntAt(usage(), "/totals/costMicros");
    fmt::print(
        "host{}: {} kills, {} requests, {} failed; micros: server {}, agent {}, provider {:.3f}\n",
        host.number, host.kills.load(), host.answered.load(), host.failed, micros,
        IntAt(host.committed, "/costMicros"), static_cast<double>(host.bill.nanos) / 1000);
    EXPECT_EQ(host.failed, 0);
    EXPECT_GT(IntAt(usage(), "/totals/avoidedMicros"), 0);
    EXPECT_EQ(IntAt(usage(), "/gapHosts"), host.kills > 0 ? 1 : 0);
    EXPECT_LT(micros * 1000, host.bill.nanos + 1000);
    if (host.kills == 0) {
      EXPECT_GT(micros * 1000, host.bill.nanos - 1000);
      EXPECT_EQ(IntAt(usage(), "/totals/requests"), host.bill.requests);
    }
  }
  checked_.count_down();
  for (Host& host : hosts_) host.thread.join();
  server.Stop();
  Shell("umount " + home.Path("server"));
}

}  // namespace
}  // namespace secateur::testing
