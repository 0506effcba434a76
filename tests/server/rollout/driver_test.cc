#include "server/rollout/driver.h"

#include <mutex>

#include "common/http/listener.h"
#include "common/protos/schema.h"
#include "server/rollout/plan/schedule.h"
#include "server/rollout/webhook.h"
#include "tests/server/rollout/fleet.h"

namespace secateur::rollout {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;

class DriverTest : public FleetTest {
 protected:
  // What `apply` says about the list; "changed" if it made the change at once.
  std::string Apply(const std::string& list, const std::string& plan) {
    const auto response = Ask<v1::ApplyResponse, v1::ApplyRequest>(
        "declaration { has_lists: true lists { list { name: 'l' " + list + "}" + plan + "}}");
    if (!response.ok()) return ErrorOf(response);
    if (response->plan().changes().empty()) return "";
    const std::string& note = response->plan().changes(0).note();
    return note.empty() ? "changed" : note;
  }

  std::vector<std::string> Audited() {
    std::vector<std::string> actions;
    const auto log = Ask<v1::ListAuditEntriesResponse, v1::ListAuditEntriesRequest>("");
    for (const auto& entry : log.value().entries()) actions.insert(actions.begin(), entry.action());
    return actions;
  }
};

std::set<int64_t> Numbers(const std::vector<server::Host>& hosts) {
  std::set<int64_t> numbers;
  for (const server::Host& host : hosts) numbers.insert(host.number);
  return numbers;
}

// Berlin's clocks go forward on Sunday, 28 March.
TEST_F(DriverTest, AWeekOver1000HostsWithRestartsAndAChangeOfTheClocks) {
  AddHosts(1000);
  ASSERT_OK(Set("also_remove: 'Old'"));
  ASSERT_OK_AND_ASSIGN(const auto started, Start("also_remove: 'New'", R"(
      at: '2027-03-24 09:00' tz: 'Europe/Berlin' window: 'Sun-Thu 01:00-16:00'
      steps: ['observe:24h', '5%:8h', '25%:8h', '50%:3d', '100%'])"));
  const absl::TimeZone zone = *ledger::ParseZone("Europe/Berlin");
  std::vector<std::string> moves;
  std::vector<server::Host> enforcing;
  size_t observing = 0;
  Replica other(folder_.path(), url_, clock_);
  for (int hour = 0; hour < 14 * 24; ++hour) {
    // A second server on the same database is as eager, and must not take a step twice.
    Pass(absl::Hours(1));
    ASSERT_OK(other.driver.Tick());
    const std::vector<server::Host> now_enforcing = Removing("New");
    const size_t now_observing = Removing("New", v1::MODE_OBSERVE).size();
    if (now_enforcing.size() == enforcing.size() && now_observing == observing) continue;
    EXPECT_TRUE(std::ranges::includes(Numbers(now_enforcing), Numbers(enforcing)));
    EXPECT_THAT(Removing("Old"), SizeIs(1000));
    enforcing = now_enforcing;
    observing = now_observing;
    EXPECT_EQ(now_, rpc::ToTime(started.status().steps(static_cast<int>(moves.size())).time()));
    moves.push_back(fmt::format("{}: {}+{}", FormatLocal(now_, zone), enforcing.size(), observing));
    if (observing == 0) break;
    Report(enforcing, "revisions { list: 'l' revision: 2 conversations: 2 }");
    Report(Removing("New", v1::MODE_OBSERVE),
           "revisions { list: 'l' revision: 1 conversations: 2 }"
           "revisions { list: 'l' revision: 2 observed: true conversations: 2 }");
    Restart();
  }
  EXPECT_THAT(moves,
              ElementsAre("Wed 2027-03-24 09:00 CET: 0+1000", "Thu 2027-03-25 09:00 CET: 50+950",
                          "Sun 2027-03-28 01:00 CET: 250+750", "Sun 2027-03-28 10:00 CEST: 500+500",
                          "Wed 2027-03-31 10:00 CEST: 1000+0"));
  EXPECT_THAT(Audited(), ElementsAre("list.set", "rollout.start", "rollout.step", "rollout.step",
                                     "rollout.step", "rollout.step", "rollout.finish"));
}

TEST_F(DriverTest, AServerThatWasDownSkipsNoBakeAndKeepsToTheWindow) {
  AddHosts(10);
  ASSERT_OK(Start("also_remove: 'A'", R"(at: '+1h' window: '09:00-16:00'
      steps: ['10%:2h', '50%:2h', '100%'] gates { min_conversations: 0 })"));
  now_ += absl::Hours(56);
  Restart();
  Pass(absl::Minutes(1));
  EXPECT_EQ(Status().waiting_for(), "its window");
  Pass(absl::Hours(13));
  Act([&](server::Call& call) {
    hosts_[0].last_seen = now_;
    return server::SaveStatus(call.db, hosts_[0]);
  });
  Pass(absl::Minutes(119));
  EXPECT_THAT(Removing("A"), SizeIs(1));
  now_ += absl::Hours(1);
  Restart();
  Pass(absl::Seconds(1));
  EXPECT_THAT(Status().waiting_for(), HasSubstr("while the server was away"));
  Pass(absl::Minutes(5));
  Pass(absl::Minutes(5));
  EXPECT_THAT(Removing("A"), SizeIs(5));
}

TEST_F(DriverTest, ThinTrafficWaitsAndACallWhileObservingRollsBack) {
  AddHosts(3);
  ASSERT_OK(Set("also_remove: 'Old'"));
  ASSERT_OK(Start("also_remove: 'A'", "steps: ['observe:1h', '100%']"));
  Report({hosts_[0]}, R"(revisions { list: 'l' revision: 2 observed: true conversations: 7
                                     removed_tool_calls { tool: 'Old' calls: 1 } })");
  Pass(absl::Hours(2));
  EXPECT_THAT(Status().waiting_for(), HasSubstr("too little traffic: 7 of the 50"));
  Report({hosts_[1]}, R"(revisions { list: 'l' revision: 2 observed: true
                                     removed_tool_calls { tool: 'A' calls: 2 } })");
  Pass(absl::Minutes(1));
  EXPECT_EQ(Status().rollout().reason(), "A was called 2 times on host-1");
  EXPECT_THAT(Removing("A", v1::MODE_OBSERVE), IsEmpty());
  EXPECT_THAT(Removing("Old"), SizeIs(3));
}

TEST_F(DriverTest, ANewListIsHeldAgainstItsHostsOtherConversations) {
  AddHosts(1, {{"ring", "canary"}});
  AddHosts(1);
  ASSERT_OK(Start("also_remove: 'A'", "steps: ['ring=canary:1h', '100%']"));
  const char* harm = "conversations: 100 rejected_conversations: 30 harmed_conversations: 30";
  Report({hosts_[0]},
         fmt::format("revisions {{ list: 'l' revision: 1 {0} }} revisions {{ {0} }}", harm));
  Report({hosts_[1]}, "revisions { conversations: 100 }");
  Pass(absl::Minutes(1));
  EXPECT_THAT(Status().rollout().reason(),
              AllOf(HasSubstr("30 of 100"), HasSubstr("on host-0, against 0 of 100")));
}

TEST_F(DriverTest, EditsAreRefusedButForKeepAndLaterRolloutsQueue) {
  AddHosts(2);
  ASSERT_OK(Set("also_remove: 'Old'"));
  ASSERT_OK(Start("also_remove: ['A', 'B']",
                  "steps: ['50%', 'approve', '100%'] gates { min_conversations: 0 }"));
  ASSERT_OK(Start("also_remove: 'C'", ""));
  EXPECT_THAT(ErrorOf(Set("also_remove: 'D'")), HasSubstr("secateur rollout cancel l"));
  ASSERT_OK(Set("also_keep: ['B', 'Old']"));
  Pass(absl::Hours(1));
  EXPECT_THAT(Removing("A"), SizeIs(1));
  EXPECT_THAT(Status().waiting_for(), HasSubstr("rollout promote"));
  AddHosts(1);
  ASSERT_OK(Steer("PROMOTE"));
  Pass(absl::Seconds(1));
  for (const char* tool : {"A", "C"}) EXPECT_THAT(Removing(tool), SizeIs(3));
  for (const char* tool : {"B", "D", "Old"}) EXPECT_THAT(Removing(tool), IsEmpty());
}

TEST_F(DriverTest, AHaltPausesAndTheBakeStartsAgain) {
  AddHosts(2);
  ASSERT_OK(Start("also_remove: 'A'", "steps: ['50%:1h', '100%'] gates { min_conversations: 0 }"));
  const auto halt = [&](const char* how) {
    ASSERT_OK((Ask<v1::SetHaltResponse, v1::SetHaltRequest>(how)));
  };
  halt("halt: HALT_OBSERVE");
  EXPECT_THAT(ErrorOf(Steer("RESUME")), HasSubstr("halt --undo"));
  halt("");
  Pass(absl::Hours(2));
  ASSERT_OK(Steer("RESUME"));
  Pass(absl::Minutes(59));
  EXPECT_THAT(Removing("A"), SizeIs(1));
  ASSERT_OK(Steer("CANCEL"));
  EXPECT_THAT(Removing("A"), IsEmpty());
}

TEST_F(DriverTest, ApplyStartsARolloutOnceAndDoesNotRestartOneThatFailed) {
  AddHosts(2);
  const char* plan = "rollout { steps: ['observe:1h', '100%'] }";
  EXPECT_EQ(Apply("remove: 'Old'", ""), "changed");
  EXPECT_EQ(Apply("remove: ['Old', 'A']", plan), "starts rollout 1");
  EXPECT_EQ(Apply("remove: ['A', 'Old']", plan), "under way as rollout 1");
  Report({hosts_[0]}, R"(revisions { list: 'l' revision: 2 observed: true
                                     removed_tool_calls { tool: 'A' calls: 1 } })");
  Pass(absl::Minutes(1));
  for (const char* again : {plan, ""}) {
    EXPECT_THAT(Apply("remove: ['Old', 'A', 'B']", again), HasSubstr("rollout resume 1"));
  }
  EXPECT_THAT(Removing("A", v1::MODE_OBSERVE), IsEmpty());
  ASSERT_OK(Steer("RESUME"));
  EXPECT_THAT(Apply("remove: ['Old', 'A'] keep: 'Old'", plan), HasSubstr("keeps Old at once"));
  EXPECT_THAT(Removing("Old"), IsEmpty());
  EXPECT_THAT(Removing("A", v1::MODE_OBSERVE), SizeIs(2));
  EXPECT_EQ(Apply("remove: 'Old' keep: 'Old'", plan), "cancels rollout 2");
  EXPECT_EQ(Apply("remove: 'Old' keep: 'Old'", plan), "");
  EXPECT_THAT(Removing("A", v1::MODE_OBSERVE), IsEmpty());
}

TEST_F(DriverTest, TheWebhookGetsEachTransitionOnceAndInOrderThroughFailures) {
  std::mutex mutex;
  std::vector<std::string> taken;
  int posts = 0;
  http::Routes routes;
  routes.Add("POST", "/hook", [&](const http::Request& request) {
    const std::scoped_lock lock(mutex);
    if (++posts % 3 != 0) return http::TextResponse(posts % 3 == 1 ? 503 : 429, "");
    taken.push_back(request.body);
    return http::TextResponse(200, "ok");
  });
  ASSERT_OK_AND_ASSIGN(const auto listener,
                       http::Listener::Start({.address = {"127.0.0.1", 0}}, std::move(routes)));
  ASSERT_OK(Start("also_remove: '<!here>'", ""));
  for (int round = 0; round < 10; ++round) {
    Restart();
    now_ += absl::Minutes(1);
    ASSERT_OK(SendNotices(*server_->database, "http://" + listener->address().ToString() + "/hook",
                          clock_, [] { return false; }));
  }
  const std::scoped_lock lock(mutex);
  EXPECT_THAT(taken, ElementsAre(HasSubstr("+ remove &lt;!here&gt;"),
                                 HasSubstr(R"({"text":"Rollout 1 of list l is done)")));
}

}  // namespace
}  // namespace secateur::rollout
