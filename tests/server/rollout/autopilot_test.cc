#include "server/rollout/autopilot.h"

#include <cmath>
#include <random>

#include "common/rules/judge.h"
#include "tests/server/rollout/fleet.h"

namespace secateur::rollout {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

constexpr absl::Duration kDay = absl::Hours(24);

class AutopilotTest : public FleetTest {
 protected:
  absl::StatusOr<v1::SetAutopilotResponse> Switch(const std::string& settings) {
    return Ask<v1::SetAutopilotResponse, v1::SetAutopilotRequest>("list: 'l' " + settings);
  }

  v1::ListRevision InForce() {
    return Ask<v1::ListListsResponse, v1::ListListsRequest>("name: 'l'")
        .value()
        .lists(0)
        .revision();
  }

  std::vector<v1::Rollout> Rollouts() {
    std::vector<v1::Rollout> all;
    const auto answer = Ask<v1::ListRolloutsResponse, v1::ListRolloutsRequest>("").value();
    for (const v1::RolloutStatus& status : answer.rollouts()) all.push_back(status.rollout());
    return all;
  }

  void SawLoadable(const std::string& tool, const std::string& more = "") {
    Saw(hosts_, tool,
        "conversations: 30 loader_conversations: 30 tokens: 1000 catalogue_tokens: 20 cost_micros: "
        "9000 " +
            more);
  }

  // Every host has conversations on the revision that it runs, and none calls anything.
  void Quiet(int days) {
    for (int day = 0; day < days; ++day) {
      server::FleetView view = View();
      ReportEach(hosts_, [&](const server::Host& host) {
        return testing::FromText<v1::Report>(
            fmt::format("revisions {{ list: 'l' revision: {} conversations: 60 }}",
                        view.ConfigFor(host)->policy().current().lists(0).revision()));
      });
      Pass(kDay);
    }
  }

  absl::StatusOr<v1::ApplyResponse> Apply(const std::string& entry) {
    return Ask<v1::ApplyResponse, v1::ApplyRequest>("declaration { has_lists: true lists {" +
                                                    entry + "}}");
  }
};

TEST_F(AutopilotTest, DefersAndCompactsInItsOwnNameAndNeverRemoves) {
  AddHosts(2);
  ASSERT_OK(Set("also_keep: 'Spared'"));
  ASSERT_OK(Switch("settings {}"));
  Pass(absl::Seconds(1));
  EXPECT_THAT(Rollouts(), IsEmpty());
  SawLoadable("Workflow", "schema_tokens: 100");
  SawLoadable("Spared");
  Saw(hosts_, "NoLoader", "conversations: 30");
  Pass(absl::Hours(6));
  Quiet(1);
  EXPECT_THAT(InForce().list().defer(), ElementsAre("Workflow"));
  EXPECT_THAT(InForce().list().compact().schemas(), ElementsAre("*"));
  EXPECT_THAT(InForce().list().remove(), IsEmpty());
  EXPECT_EQ(InForce().author(), "autopilot");

  Saw(hosts_, "Workflow", "loads: 30 load_micros: 90000");
  Quiet(5);
  EXPECT_THAT(InForce().list().defer(), SizeIs(1));
  Quiet(2);
  EXPECT_THAT(InForce().list().defer(), IsEmpty());
}

TEST_F(AutopilotTest, KeepsATenthOfTheHostsUndeferredUntilItsGateIsTested) {
  AddHosts(20);
  SawLoadable("Workflow");
  ASSERT_TRUE(Switch("settings {}")->made_list());
  Pass(absl::Seconds(1));
  Quiet(10);
  EXPECT_EQ(Status().rollout().id(), 1);
  EXPECT_EQ(Status().hosts(), 18);
  EXPECT_THAT(Status().waiting_for(), HasSubstr("enough calls"));
}

TEST_F(AutopilotTest, WaitsOutAHaltAndDoesNotRepeatWhatAGateRefused) {
  AddHosts(2);
  SawLoadable("Workflow");
  ASSERT_OK((Ask<v1::SetHaltResponse, v1::SetHaltRequest>("halt: HALT_OBSERVE")));
  ASSERT_OK(Switch("settings { every: '1d' }"));
  Pass(kDay);
  EXPECT_THAT(Rollouts(), IsEmpty());
  ASSERT_OK((Ask<v1::SetHaltResponse, v1::SetHaltRequest>("")));
  Pass(absl::Seconds(1));
  Report(hosts_,
         "revisions { list: 'l' revision: 2 conversations: 50 fallback_conversations: 50 "
         "harmed_conversations: 50 }");
  Pass(absl::Minutes(1));
  EXPECT_EQ(Status().rollout().state(), v1::ROLLOUT_STATE_ROLLED_BACK);
  SawLoadable("Cron");
  Pass(kDay);
  Quiet(3);
  EXPECT_THAT(Rollouts(), SizeIs(2));
  EXPECT_THAT(InForce().list().defer(), ElementsAre("Cron"));
}

TEST_F(AutopilotTest, GivesWayToAPersonAndStartsAfresh) {
  AddHosts(2);
  SawLoadable("Workflow");
  ASSERT_OK(Switch("settings {}"));
  Replica other(folder_.path(), url_, clock_);
  Pass(absl::Seconds(1));
  ASSERT_OK(other.driver.Tick());
  ASSERT_OK(Set("also_keep: 'Read'"));
  ASSERT_THAT(Rollouts(), SizeIs(1));
  ASSERT_OK(Set("also_remove: 'Old'"));
  EXPECT_EQ(Status().rollout().reason(), "it was replaced by a change from ana");
  Pass(absl::Seconds(1));
  EXPECT_THAT(Status().rollout().after().remove(), ElementsAre("Old"));
  EXPECT_EQ(Switch("")->cancelled_rollout(), 2);
  Pass(30 * kDay);
  EXPECT_THAT(Rollouts(), SizeIs(2));
}

TEST_F(AutopilotTest, ApplyLeavesItsFieldsAlone) {
  AddHosts(2);
  SawLoadable("Workflow");
  const std::string entry = "list { name: 'l' remove: 'Old' } autopilot { every: '2d' }";
  EXPECT_THAT(Apply(entry)->plan().changes(0).lines(), ::testing::Contains("+ autopilot every 2d"));
  Pass(absl::Seconds(1));
  EXPECT_THAT(Apply(entry)->plan().changes(), IsEmpty());
  Quiet(1);
  EXPECT_THAT(Apply(entry)->plan().changes(), IsEmpty());
  EXPECT_THAT(InForce().list().defer(), ElementsAre("Workflow"));
  EXPECT_THAT(ErrorOf(Apply("list { name: 'l' } autopilot { every: 'often' }")),
              HasSubstr("autopilot: every"));
  EXPECT_THAT(Apply("list { name: 'l' remove: 'Old' }")->plan().changes(0).lines(),
              ElementsAre("- defer Workflow", "- autopilot"));
}

// A fleet whose use of tools has a long tail, priced by a model of a cached conversation of 20
// requests. The reports are made up from that model; the server's side is all real.
class LongTail {
 public:
  static constexpr int kTeams = 6;
  static constexpr int kConversationsADay = 6;

  struct Tool {
    std::string name;
    int64_t tokens = 0;
    // The teams that have it, and for each team the share of conversations that call it.
    std::map<int, double> rates;

    // A write and 19 reads, in micros.
    double carrying() const { return 15.75 * static_cast<double>(tokens); }
    double catalogue() const { return 15.75 * 25; }
    // One more turn over 40,000 cached tokens, and the tool for half of the conversation.
    double load() const { return 22'500 + 11 * static_cast<double>(tokens); }
    double Net(int team) const { return carrying() - catalogue() - rates.at(team) * load(); }
  };

  explicit LongTail(uint64_t seed) : random_(seed) {
    std::lognormal_distribution<double> size(5.8, 0.9);
    std::lognormal_distribution<double> taste(0, 0.8);
    for (int rank = 1; rank <= 48; ++rank) {
      Tool& tool = tools_.emplace_back(
          Tool{fmt::format("mcp__s{}__t{}", rank % 12, rank), 60 + std::llround(size(random_))});
      for (int team = 0; team < kTeams; ++team) {
        if (rank % 12 < 4 || (rank + team) % 3 == 0) {
          tool.rates[team] = std::min(0.9, 0.9 * std::pow(rank, -1.2) * taste(random_));
        }
      }
    }
  }

  v1::Report Day(int team, const v1::ToolList& list) {
    const rules::Judge judge(std::array{&list}, {});
    v1::Report report;
    v1::RevisionRow& revision = *report.add_revisions();
    revision.set_list(list.name());
    revision.set_revision(list.revision());
    revision.set_conversations(kConversationsADay);
    for (const Tool& tool : tools_) {
      if (!tool.rates.contains(team)) continue;
      const int calls =
          std::binomial_distribution(kConversationsADay, tool.rates.at(team))(random_);
      const int64_t carrying = std::llround(tool.carrying() * kConversationsADay);
      const int64_t loading = std::llround(tool.load() * calls);
      v1::ToolRow& row = *report.add_tools();
      row.set_client("claude-code");
      row.set_tool(tool.name);
      row.set_tokens(tool.tokens);
      row.set_catalogue_tokens(25);
      row.set_conversations(kConversationsADay);
      row.set_loader_conversations(kConversationsADay);
      row.set_calls(calls);
      if (calls > 0) {
        v1::ToolCalls& calling = *revision.add_calling_conversations();
        calling.set_client(row.client());
        calling.set_tool(tool.name);
        calling.set_calls(calls);
      }
      if (judge.Of(rules::ToolId(tool.name)).action != rules::Action::kDefer) {
        row.set_cost_micros(carrying);
        row.set_projected_load_micros(loading);
        continue;
      }
      row.set_deferred_conversations(kConversationsADay);
      row.set_avoided_micros(carrying);
      row.set_loads(calls);
      row.set_load_micros(loading);
      revision.set_defer_avoided_micros(revision.defer_avoided_micros() + carrying);
      revision.set_load_micros(revision.load_micros() + loading +
                               std::llround(tool.catalogue() * kConversationsADay));
      saved_ +=
          (tool.carrying() - tool.catalogue()) * kConversationsADay - static_cast<double>(loading);
    }
    return report;
  }

  // Since the last call.
  double TakeSaved() { return std::exchange(saved_, 0); }

  // What the best list would save in a day, were the true rates known.
  double Best(int hosts_a_team) const {
    double best = 0;
    for (const Tool& tool : tools_) {
      double net = 0;
      for (const auto& [team, rate] : tool.rates) net += tool.Net(team);
      best += std::max(net, 0.0) * hosts_a_team * kConversationsADay;
    }
    return best;
  }

 private:
  std::mt19937_64 random_;
  std::vector<Tool> tools_;
  double saved_ = 0;
};

TEST_F(AutopilotTest, ReachesNineTenthsOfTheBestListOn600HostsIn14Days) {
  AddHosts(600);
  LongTail fleet(1);
  ASSERT_OK(Switch("settings {}"));
  const double best = fleet.Best(600 / LongTail::kTeams);
  double share = 0;
  double total = 0;
  for (int day = 1; day <= 14; ++day) {
    Pass(absl::Seconds(1));
    server::FleetView view = View();
    ReportEach(hosts_, [&](const server::Host& host) {
      return fleet.Day(static_cast<int>(host.number % LongTail::kTeams),
                       view.ConfigFor(host)->policy().current().lists(0));
    });
    share = fleet.TakeSaved() / best;
    total += share / 14;
    fmt::print("day {}: {:.1f}% of the best list's saving\n", day, 100 * share);
    now_ += kDay;
  }
  fmt::print("over the 14 days: {:.1f}%, with {} entries\n", 100 * total,
             InForce().list().defer_size());
  EXPECT_GT(share, 0.9);
  EXPECT_EQ(InForce().author(), "autopilot");
}

}  // namespace
}  // namespace secateur::rollout
