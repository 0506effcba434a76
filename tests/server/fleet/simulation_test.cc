// The exactness of the ledger under faults. SECATEUR_SEEDS=N runs more seeds; SECATEUR_SEED=N one.

#include <cstdlib>
#include <map>
#include <random>

#include "common/ledger/counts.h"
#include "secateur/v1/admin_lists.pb.h"
#include "tests/server/support/world.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

constexpr int kStepsASeed = 1500;
constexpr size_t kMostMachines = 7;

int64_t Setting(const char* name, int64_t fallback) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoll(value) : fallback;
}

class Simulation {
 public:
  Simulation(uint64_t seed, std::map<std::string, int64_t>& tally) : random_(seed), tally_(tally) {
    for (const char* team : {"red", "red", "blue"}) {
      world_.Add(fmt::format("host{}", world_.machines.size()), {{"team", team}});
    }
    world_.Settle();
  }

  void Step() {
    Machine& machine = *std::next(world_.machines.begin(), Below(std::ssize(world_.machines)));
    if (Below(100) < 7) return Fault(machine);
    switch (Below(10)) {
      case 0:
        if (machine.running()) Commit(machine);
        return;
      case 1:
        world_.now += absl::Milliseconds(Below(4000));
        return machine.Speak();
      case 2:
        if (!machine.running() && Below(2) == 0) machine.Boot();
        if (!world_.server_up() && Below(2) == 0) world_.StartServer();
        machine.replica = static_cast<int>(Below(World::kReplicas));
        return machine.Connect();
      case 3:
      case 4:
        machine.DeliverUp();
        return;
      case 5:
      case 6:
        machine.DeliverDown();
        return;
      default:
        if (!world_.server_up()) return;
        world_.hub(static_cast<int>(Below(World::kReplicas))).Step(world_.now);
        ASSERT_LE(world_.Spend(), committed_.cost_micros()) << "something was counted twice";
    }
  }

  // Ends every fault, and expects the fleet to converge.
  void Heal() {
    world_.disk.full.clear();
    ASSERT_TRUE(world_.server_up() || world_.StartServer());
    for (Machine& machine : world_.machines) {
      ASSERT_TRUE(machine.running() || machine.Boot());
    }
    world_.KeepHouse(absl::InfiniteDuration());
    for (int i = 0; i < 4; ++i) world_.Pass(absl::Seconds(31));
    tally_["duplicate batches refused"] += world_.hub().counters().duplicate_batches;
    tally_["batches committed"] += committed_.requests();

    for (const char* group : {"", "host", "label:team", "model"}) {
      const v1::UsageAnswer answer = world_.Usage(fmt::format("window: '390d' group: '{}'", group));
      EXPECT_EQ(answer.totals().DebugString(), committed_.DebugString()) << "by " << group;
      EXPECT_EQ(answer.late_hosts(), Abandoned());
      for (const std::string& note : answer.notes()) {
        EXPECT_THAT(note, ::testing::ContainsRegex("was killed|database was damaged"));
      }
      EXPECT_TRUE(!lost_any_ || answer.gap_hosts() > 0);
    }
    const auto tokens = Must(world_.Try<v1::ListTokensResponse, v1::ListTokensRequest>(""));
    EXPECT_EQ(std::ranges::count_if(tokens.tokens(), &v1::Token::has_revoke_time),
              std::ssize(revoked_));
    std::set<std::string> ids;
    for (Machine& machine : world_.machines) {
      ASSERT_TRUE(machine.connected()) << machine.name << ": " << machine.last_error;
      const std::string id = Must(pki::ReadHostCertificate(machine.certificate)).host_id;
      EXPECT_TRUE(ids.insert(id).second) << machine.name << " shares its identity";
      const v1::Host host = world_.HostNamed(id);
      EXPECT_EQ(machine.config.version(), host.wanted_config());
      EXPECT_EQ(host.running_config(), host.wanted_config());
      EXPECT_EQ(host.backlog(), 0);
    }
  }

 private:
  int64_t Below(int64_t limit) { return static_cast<int64_t>(random_() % limit); }

  // Identities that no machine has any more, since it took a new one.
  int64_t Abandoned() {
    return Must(world_.Try<v1::SummarizeHostsResponse, v1::SummarizeHostsRequest>("")).away();
  }

  void Commit(Machine& machine) {
    const v1::Report report =
        OneRequest(machine.now(), 1 + Below(5'000'000), fmt::format("model{}", Below(3)));
    if (machine.Commit(report)) ledger::Add(report.rows(0).counts(), committed_);
  }

  void Toggle(const std::string& folder) {
    if (world_.disk.full.erase(folder) == 0 && Below(2) == 0) {
      world_.disk.full.insert(folder);
      ++tally_["full disks"];
    }
  }

  // Only while the ledger has all that it committed, and no restore can ask for that again.
  void LoseDatabase(Machine& machine) {
    if (!world_.server_up() || !world_.disk.full.empty() || !machine.running()) return;
    for (int i = 0; i < 2; ++i) world_.Pass(absl::Seconds(31));
    if (!machine.connected() || Must(machine.outbox().Backlog()) > 0) return;
    ++tally_["agents' databases lost"];
    const std::string key = machine.key;
    machine.LoseDatabase();
    ASSERT_TRUE(machine.Boot());
    world_.Settle();
    EXPECT_EQ(machine.key, key) << "it was taken for a clone";
    lost_any_ = true;
    backup_time_ = world_.now;
    world_.BackUp();
  }

  void RunWithWrongClock() {
    ++tally_["starts with the server's clock a year ahead"];
    world_.KeepHouse(absl::InfiniteDuration());
    const std::string minutes =
        fmt::format("from: '{}' resolution: 'total' tz: 'Asia/Kolkata'",
                    absl::FormatTime("%F", world_.now - absl::Hours(48), absl::UTCTimeZone()));
    const int64_t before = world_.Usage(minutes).totals().cost_micros();
    for (const absl::Duration shift : {absl::Hours(365 * 24), absl::Hours(-365 * 24)}) {
      world_.KillServer();
      world_.ShiftServerClock(shift);
      ASSERT_TRUE(world_.StartServer());
      world_.KeepHouse(absl::ZeroDuration());
      world_.Pass(absl::Seconds(3));
    }
    EXPECT_GE(world_.Usage(minutes).totals().cost_micros(), before);
  }

  void Fault(Machine& machine) {
    const bool server_works =
        world_.server_up() && !world_.disk.full.contains(world_.server_folder());
    switch (Below(16)) {
      case 0:
      case 1:
        tally_["streams cut"] += machine.connected() ? 1 : 0;
        return machine.Cut(/*noticed=*/Below(2) == 0);
      case 2:
        if (!machine.running()) return;
        ++tally_["agents killed or stopped"];
        Below(2) == 0 ? machine.Kill() : machine.Stop();
        machine.clock_error =
            Below(2) == 0 ? absl::ZeroDuration() : absl::Minutes(Below(1440) - 720);
        return;
      case 3:
        if (!world_.server_up()) return;
        ++tally_["servers killed"];
        tally_["duplicate batches refused"] += world_.hub().counters().duplicate_batches;
        return world_.KillServer();
      case 4:
        if (!server_works) return;
        backup_time_ = world_.now;
        return world_.BackUp();
      case 5:
        // Agents keep what was acknowledged for a week, by clocks that may be a day apart.
        if (!server_works || world_.now - backup_time_ > absl::Hours(5 * 24)) return;
        ++tally_["restores"];
        return Below(2) == 0 ? world_.Restore() : world_.Rewind();
      case 6:
        return Toggle(machine.folder);
      case 7:
        return Toggle(world_.server_folder());
      case 8:
        if (world_.machines.size() == kMostMachines || Below(2) == 0) return;
        ++tally_["disks cloned"];
        world_.Clone(machine, Below(2) == 0 ? machine.name : machine.name + "b");
        return;
      case 9:
        world_.now += Below(4) == 0 ? absl::Hours(8 * 24) : absl::Hours(Below(24));
        ++tally_["long silences"];
        return;
      case 10:
        if (machine.running()) machine.outbox().Prune(machine.now()).IgnoreError();
        return;
      case 11:
        return LoseDatabase(machine);
      case 12:
        if (server_works) RunWithWrongClock();
        return;
      case 13:
        if (!server_works) return;
        ++tally_["tokens revoked"];
        revoked_.push_back(
            Must(world_.Try<v1::CreateTokenResponse, v1::CreateTokenRequest>("")).token().id());
        Must(world_.Try<v1::RevokeTokenResponse, v1::RevokeTokenRequest>(
            fmt::format("token: '{}'", revoked_.back())));
        return;
      default:
        if (!server_works) return;
        world_.SetList(fmt::format("name: 'l{}' hosts: 'team={}' remove {{ names: 'T{}' }}",
                                   Below(2), Below(2) == 0 ? "red" : "blue", Below(5)));
    }
  }

  std::mt19937_64 random_;
  std::map<std::string, int64_t>& tally_;
  World world_;
  v1::Counts committed_;
  std::vector<std::string> revoked_;
  bool lost_any_ = false;
  absl::Time backup_time_ = absl::InfinitePast();
};

TEST(SimulationTest, TheLedgerEqualsWhatAgentsCommitted) {
  std::map<std::string, int64_t> tally;
  const int64_t first = Setting("SECATEUR_SEED", 1);
  const int64_t usual = OnPostgres() ? 3 : 12;
  const int64_t seeds =
      Setting("SECATEUR_SEEDS", std::getenv("SECATEUR_SEED") != nullptr ? 1 : usual);
  for (int64_t seed = first; seed < first + seeds && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("SECATEUR_SEED={}", seed));
    Simulation simulation(seed, tally);
    for (int i = 0; i < kStepsASeed && !HasFailure(); ++i) simulation.Step();
    simulation.Heal();
  }
  fmt::print("{} seeds:\n", seeds);
  for (const auto& [what, count] : tally) fmt::print("{:8} {}\n", count, what);
}

class IoErrorTest : public ::testing::Test {
  void SetUp() override {
    if (OnPostgres()) GTEST_SKIP() << "the faults are injected into SQLite";
  }
};

// Fails each I/O step of `operation` in turn, once and for good, and hands the world to `check`
// after a restart. Returns the number of steps.
int FailEachStep(const std::function<void(World&, Machine&)>& operation,
                 const std::function<void(World&, Machine&)>& check) {
  for (int step = 1;; ++step) {
    for (const bool lasting : {false, true}) {
      SCOPED_TRACE(fmt::format("step {}, {}", step, lasting ? "lasting" : "once"));
      World world;
      Machine& machine = world.Add("a");
      machine.Spend(100);
      world.Settle();
      world.disk.FailAt(step, lasting);
      operation(world, machine);
      world.KillServer();
      if (machine.running()) machine.Kill();
      if (!world.disk.Mend()) return step - 1;
      EXPECT_TRUE(world.StartServer() && machine.Boot());
      for (sql::Database* database : {&world.database(), &machine.database()}) {
        EXPECT_OK(database->Read([](sql::Connection& db) {
          EXPECT_EQ(Must(db.QueryText("PRAGMA integrity_check")), "ok");
          return absl::OkStatus();
        }));
      }
      check(world, machine);
      if (::testing::Test::HasFailure()) return step;
    }
  }
}

TEST_F(IoErrorTest, ABatchCountsOnceWhicheverStepOfItsWayFails) {
  bool committed = false;
  const int steps = FailEachStep(
      [&](World& world, Machine& machine) {
        committed = machine.Spend(20);
        world.Pass();
      },
      [&](World& world, Machine& machine) {
        const int64_t before = world.Spend();
        EXPECT_THAT(before, ::testing::AnyOf(100, 120));
        EXPECT_EQ(world.Usage("group: 'host'").totals().cost_micros(), before);
        // A commit whose sync failed may be there after all. The agent's own disk is the truth.
        const std::vector<v1::Holding> holdings = Must(machine.outbox().Holdings());
        const bool on_disk = holdings.back().last_sequence() == 2;
        EXPECT_TRUE(on_disk || !committed);
        world.Settle();
        EXPECT_EQ(world.Spend(), on_disk ? 120 : 100);
      });
  EXPECT_GT(steps, 20);
  fmt::print("failed each of {} steps, once and for good\n", steps);
}

TEST_F(IoErrorTest, AnApplyIsWholeOrAbsentWhicheverStepFails) {
  bool applied = false;
  const int steps = FailEachStep(
      [&](World& world, Machine&) {
        applied = world
                      .Try<v1::ApplyResponse, v1::ApplyRequest>(
                          "declaration { has_lists: true lists { list { name: 'a' remove: 'A' } } "
                          "lists { list { name: 'b' remove: 'B' } } }")
                      .ok();
      },
      [&](World& world, Machine& machine) {
        world.Settle();
        const int lists = machine.config.policy().current().lists_size();
        EXPECT_TRUE(lists == 2 || (lists == 0 && !applied)) << lists;
        EXPECT_EQ(Must(world.Try<v1::ListAuditEntriesResponse, v1::ListAuditEntriesRequest>(
                           "action: 'list'"))
                      .entries_size(),
                  lists);
      });
  EXPECT_GT(steps, 10);
  fmt::print("failed each of {} steps, once and for good\n", steps);
}

TEST_F(IoErrorTest, ARestartSurvivesAFaultAtEachStep) {
  const int steps = FailEachStep(
      [](World& world, Machine& machine) {
        world.KillServer();
        machine.Kill();
        if (world.StartServer() && machine.Boot()) world.Settle();
      },
      [](World& world, Machine&) {
        world.Settle();
        EXPECT_EQ(world.Spend(), 100);
      });
  EXPECT_GT(steps, 20);
  fmt::print("failed each of {} steps, once and for good\n", steps);
}

}  // namespace
}  // namespace secateur::testing
