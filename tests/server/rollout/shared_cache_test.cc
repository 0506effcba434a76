// Advice where others keep a client's tools in the provider's cache, held against the stand-in's
// bills with and without the list.

#include <absl/strings/str_replace.h>

#include "secateur/v1/admin_estimate.pb.h"
#include "secateur/v1/autopilot.pb.h"
#include "secateur/v1/tools.pb.h"
#include "tests/server/rollout/fleet.h"
#include "tests/support/host/simulated_host.h"

namespace secateur::rollout {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct Habits {
  int turns = 2;
  size_t unused_tool_bytes = 4000;
  // Somebody else opens a conversation just before each of this host's.
  bool others_warm = true;
  bool asks_global_cache = false;
};

struct Day {
  double bill_micros = 0;
  v1::Report report;
  v1::Counts booked;
};

// Conversations that are too far apart to keep each other's cache warm.
Day Work(const Habits& habits, const std::string& list = "") {
  testing::SimulatedHost host;
  host.SetList(list.empty() ? "name: 'l'" : list);
  Day day;
  standin::Opening opening{.tools = standin::SampleTools({"Read", "Bash"}),
                           .system = standin::SampleTools({"System"})[0].description};
  opening.tools.push_back(standin::SampleTools({"Workflow"}, habits.unused_tool_bytes)[0]);
  const auto send = [&](standin::Request request) {
    if (habits.asks_global_cache) {
      absl::StrReplaceAll({{R"("ephemeral")", R"("ephemeral","scope":"global")"}}, &request.body);
    }
    standin::Receipt receipt;
    standin::Response response = host.Send(std::move(request), &receipt);
    day.bill_micros += static_cast<double>(receipt.nanos.value()) / 1000;
    return response;
  };
  for (int i = 0; i < 21; ++i) {
    opening.prompt = fmt::format("Another's task {}", i);
    if (habits.others_warm) host.provider().Handle(standin::Conversation(opening).Next());
    opening.prompt = fmt::format("Task {}", i);
    standin::Conversation conversation(opening);
    for (int turn = 0; turn < habits.turns; ++turn) conversation.Turn(send, {.calls = {{"Read"}}});
    host.Wait(absl::Minutes(20));
  }
  day.report = host.report();
  day.booked = host.Booked();
  return day;
}

constexpr const char* kList = "name: 'l' remove: 'Workflow'";

// What the list would really save in 30 such days.
double TrueSaving(const Habits& habits, const Day& unedited) {
  return 30 * (unedited.bill_micros - Work(habits, kList).bill_micros);
}

class SharedCacheTest : public FleetTest {
 protected:
  void Observe(const Day& day, int hosts = 1) {
    AddHosts(hosts);
    ReportEach(hosts_, [&](const server::Host&) { return day.report; });
  }

  v1::ListToolsResponse Advice() {
    return Ask<v1::ListToolsResponse, v1::ListToolsRequest>("").value();
  }

  v1::EstimateChangeResponse Preview(const std::string& list) {
    return Ask<v1::EstimateChangeResponse, v1::EstimateChangeRequest>("after {" + list + "}")
        .value();
  }

  // On each host: 1,000 tokens that cost $0.10 to carry, and could have been deferred.
  void Offered(const std::string& tool, const std::string& more) {
    Saw(hosts_, tool,
        "conversations: 30 loader_conversations: 30 tokens: 1000 cost_micros: 100000 " + more);
  }
};

TEST_F(SharedCacheTest, AListThatWouldLoseMoneyIsNotAdvised) {
  const Day day = Work({});
  const double truth = TrueSaving({}, day);
  ASSERT_LT(truth, 0);
  Observe(day);
  const v1::ListToolsResponse advice = Advice();
  EXPECT_THAT(advice.proposals(), IsEmpty());
  EXPECT_THAT(advice.notes(), ElementsAre(HasSubstr("so no cut is advised")));
  EXPECT_NEAR(static_cast<double>(Preview(kList).saved_micros()), truth, -truth * 0.15);
  EXPECT_LT(Work({}, std::string(kList) + " mode: MODE_OBSERVE").booked.projected_net_micros(), 0);
}

TEST_F(SharedCacheTest, TheSameListIsAdvisedWhereNobodyElseKeepsTheCacheWarm) {
  const Habits alone{.others_warm = false, .asks_global_cache = true};
  const Day day = Work(alone);
  const double truth = TrueSaving(alone, day);
  Observe(day);
  EXPECT_THAT(Advice().remove(), ElementsAre("Workflow"));
  EXPECT_THAT(Advice().notes(), IsEmpty());
  EXPECT_NEAR(static_cast<double>(Advice().monthly_micros()), truth, truth * 0.15);
}

TEST_F(SharedCacheTest, LongConversationsEarnTheLossBackAndTheSavingIsNetOfIt) {
  const Habits long_ones{.turns = 20, .unused_tool_bytes = 40'000, .asks_global_cache = true};
  const Day day = Work(long_ones);
  const double truth = TrueSaving(long_ones, day);
  Observe(day);
  const v1::ListToolsResponse advice = Advice();
  EXPECT_THAT(advice.remove(), ElementsAre("Workflow"));
  EXPECT_THAT(advice.notes(), ElementsAre(HasSubstr("what is left after that")));
  EXPECT_NEAR(static_cast<double>(advice.monthly_micros()), truth, truth * 0.15);
  ASSERT_EQ(advice.proposals_size(), 1);
  EXPECT_EQ(advice.proposals(0).shared_cache_micros(), Preview(kList).shared_cache_micros());
}

TEST_F(SharedCacheTest, HostsThatReadOnlyTheirOrganisationsCacheShareTheWrites) {
  Observe(Work({}), 100);
  EXPECT_THAT(Advice().remove(), ElementsAre("Workflow"));
}

TEST_F(SharedCacheTest, HostsThatReadTheGlobalCacheEachPayForThem) {
  Observe(Work({.asks_global_cache = true}), 100);
  EXPECT_THAT(Advice().proposals(), IsEmpty());
}

constexpr const char* kShared = "shared_tool_micros: 200000 shared_prompt_micros: 100000 ";

TEST_F(SharedCacheTest, AutopilotNeitherDefersNorCompactsAtALoss) {
  AddHosts(1);
  Offered("Bash", kShared + std::string("schema_tokens: 100"));
  Offered("Workflow", kShared);
  ASSERT_OK((Ask<v1::SetAutopilotResponse, v1::SetAutopilotRequest>("list: 'l' settings {}")));
  Pass(absl::Minutes(1));
  const auto autopilots = Ask<v1::ListAutopilotsResponse, v1::ListAutopilotsRequest>("");
  EXPECT_EQ(autopilots.value().autopilots(0).outcome(), "found no change that would save money");
}

TEST_F(SharedCacheTest, OnlyACutThatWouldCauseTheLossIsHeldBack) {
  AddHosts(1);
  for (const char* tool : {"Bash", "Workflow", "Cron"}) Offered(tool, kShared);
  // Its conversations never read from others.
  Offered("mcp__db__query", "");
  EXPECT_THAT(Advice().defer(), ElementsAre("mcp__db__*"));
  // Now that cache is lost already.
  ASSERT_OK(Set("also_remove: 'Cron'"));
  EXPECT_THAT(Advice().defer(), ElementsAre("Workflow", "mcp__db__*"));
  EXPECT_THAT(Advice().notes(), IsEmpty());
}

TEST_F(SharedCacheTest, NorIsRemovingAToolFromTheOtherTeamsAdvisedAtALoss) {
  AddHosts(1, {{"team", "a"}});
  AddHosts(1, {{"team", "b"}});
  Saw(hosts_, "Workflow", "conversations: 30 tokens: 1000 cost_micros: 100000");
  Saw({hosts_[0]}, "Workflow", "calls: 9");
  EXPECT_EQ(Advice().tools(0).verdict(), "remove elsewhere");
  Saw(hosts_, "Workflow", kShared + std::string("shared_globally: 1"));
  EXPECT_EQ(Advice().tools(0).verdict(), "used");
}

}  // namespace
}  // namespace secateur::rollout
