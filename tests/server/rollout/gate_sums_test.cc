// A gate goes on from stored sums, outside the write lock. No figure or move may show that.

#include <cmath>
#include <random>

#include "server/rollout/figures.h"
#include "tests/server/rollout/fleet.h"

namespace secateur::rollout {
namespace {

using testing::ErrorOf;
using ::testing::HasSubstr;

// No traffic passes or fails these gates, so only the test moves the rollout.
constexpr const char* kPlan = R"(
    steps: ['observe:1000h', '20%:1000h', '50%:1000h', '100%:1000h']
    gates { max_calls: 1000000 max_error_increase: 100 })";

class GateSumsTest : public FleetTest {
 protected:
  GateSumsTest() {
    AddHosts(8, {{"team", "a"}});
    AddHosts(4, {{"team", "b"}});
  }

  // As the gate would read them after that statement, which is then undone.
  v1::GateFigures FiguresAfter(const std::string& statement) {
    const v1::Rollout rollout = Status().rollout();
    v1::GateFigures figures;
    const absl::Status undone = server_->api.Act("test", [&](server::Call& call) -> absl::Status {
      RETURN_IF_ERROR(call.db.Execute(statement));
      ASSIGN_OR_RETURN(figures, GatherFigures(call, rollout, ParseSchedule(rollout.plan()).value(),
                                              absl::InfinitePast()));
      return absl::CancelledError("");
    });
    EXPECT_TRUE(absl::IsCancelled(undone)) << undone;
    // The order of adding decides the last digits.
    figures.set_dispersion(std::round(figures.dispersion() * 1e6));
    for (v1::GateBalance* balance : {figures.mutable_deferral(), figures.mutable_cache()}) {
      balance->set_error_micros(std::round(balance->error_micros() * 1e3));
    }
    return figures;
  }

  v1::GateFigures Figures() { return FiguresAfter("SELECT 1"); }
  v1::GateFigures FiguresFromRows() { return FiguresAfter("DELETE FROM gate_sums"); }

  // Of any revision, and at times of a minute up to two hours ago.
  void ReportAtRandom(uint64_t revisions) {
    const auto few = [&] { return random_() % 4; };
    const int64_t ago = few() == 0 ? static_cast<int64_t>(random_() % 120) : 0;
    std::string text;
    for (const char* list : {"l", ""}) {
      text += fmt::format("revisions {{ list: '{}'", list);
      if (*list != '\0') text += fmt::format(" revision: {}", 1 + random_() % revisions);
      if (*list != '\0' && few() == 0) text += " observed: true";
      for (const char* field : {"conversations", "loads", "defer_avoided_micros", "load_micros",
                                "cache_avoided_micros", "cache_added_micros"}) {
        text += fmt::format(" {}: {}", field, few() * (*list == '\0' ? 20 : 5));
      }
      if (few() == 0) text += " rejected_conversations: 1 harmed_conversations: 1";
      for (const char* field : {"removed_tool_calls", "calling_conversations"}) {
        const uint64_t tool = few();
        text += fmt::format(" {} {{ client: 'codex' tool: 'T{}' calls: {} }}", field, tool, few());
      }
      text += "}";
    }
    now_ -= absl::Minutes(ago);
    Report({hosts_[random_() % hosts_.size()]}, text);
    now_ += absl::Minutes(ago);
  }

  void ExpectTheRowsFiguresThroughout() {
    Replica other(folder_.path(), url_, clock_);
    for (int round = 1; round <= 64; ++round) {
      const int64_t revisions = Status().rollout().after().revision();
      for (int i = 0; i < 6; ++i) ReportAtRandom(revisions);
      now_ += absl::Seconds(random_() % 50);
      if (random_() % 2 == 0) {
        ASSERT_OK((random_() % 2 == 0 ? other : *server_).driver.Tick());
      }
      if (round % 18 == 0) {
        ASSERT_OK(Steer("PROMOTE"));
      }
      // The first changes nothing for a called tool, and the second does.
      if (round == 25) {
        ASSERT_OK(Set("also_keep: 'Uncalled'"));
      }
      if (round == 44) {
        ASSERT_OK(Set("also_keep: 'T1'"));
      }
      if (round == 50) {
        Act([&](server::Call& call) { return server::MarkForgotten(call.db, hosts_[0], now_); });
      }
      ASSERT_EQ(Figures().DebugString(), FiguresFromRows().DebugString()) << round;
    }
    const v1::GateFigures figures = Figures();
    EXPECT_GT(figures.harmed_host_count(), 0);
    EXPECT_GT(figures.calls_size(), 0);
    EXPECT_GT(figures.old_use().calls(), 0);
    EXPECT_GT(figures.deferral().error_micros(), 0);
  }

  int64_t Count(const std::string& table) {
    int64_t count = -1;
    Act([&](server::Call& call) {
      count = *call.db.QueryInt("SELECT COUNT(*) FROM " + table).value();
      return absl::OkStatus();
    });
    return count;
  }

  std::mt19937_64 random_{1};  // NOLINT(*-random-generator-seed): the same run every time.
};

TEST_F(GateSumsTest, AChangedListsFiguresAreThoseOfItsRows) {
  ASSERT_OK(Set("also_keep: 'Old'"));
  ASSERT_OK(Start("also_remove: 'T0' also_defer: ['T1', 'T2']", kPlan));
  ExpectTheRowsFiguresThroughout();
}

TEST_F(GateSumsTest, ANewListsFiguresAreThoseOfItsRows) {
  ASSERT_OK(Start("hosts: 'team=a' also_remove: 'T0' also_defer: ['T1', 'T2']", kPlan));
  ExpectTheRowsFiguresThroughout();
}

TEST_F(GateSumsTest, ReadsNoRowTwiceKeepsItsLogShortAndLeavesNothingBehind) {
  AddHosts(138);
  ASSERT_OK(Set("also_remove: 'Old'"));
  ASSERT_OK(Start("also_remove: 'A'", "steps: ['50%:1000h', '100%']"));
  for (int minute = 0; minute < 10; ++minute) {
    Report(hosts_, R"(revisions { list: 'l' revision: 1 conversations: 50 harmed_conversations: 1 }
                      revisions { list: 'l' revision: 2 conversations: 50 harmed_conversations: 1 })");
    Pass(absl::Minutes(1));
  }
  EXPECT_LT(Count("revision_changes"), 3 * 150);
  const v1::GateFigures figures = FiguresAfter("DELETE FROM revision_evidence");
  EXPECT_EQ(figures.new_revision().conversations(), 10 * 150 * 50);
  EXPECT_EQ(figures.harmed_hosts_size(), 100);
  EXPECT_EQ(figures.harmed_host_count(), 150);

  Report(hosts_, "revisions { list: 'l' revision: 2 conversations: 50 harmed_conversations: 50 }");
  Pass(absl::Minutes(1));
  EXPECT_THAT(Status().rollout().reason(),
              HasSubstr("on host-0, host-1, host-10, host-100, host-101 and 145 more"));
  Report(hosts_, "revisions { list: 'l' revision: 2 conversations: 1 }");
  EXPECT_EQ(Count("revision_changes") + Count("gate_sums"), 0);
}

TEST_F(GateSumsTest, SumsThatAnotherServerHasOvertakenAreNotStored) {
  ASSERT_OK(Set("also_remove: 'Old'"));
  ASSERT_OK(Start("also_remove: 'A'", "steps: ['50%:1000h', '100%']"));
  const char* conversation = "revisions { list: 'l' revision: 2 conversations: 1 }";
  Report({hosts_[0]}, conversation);
  const v1::Rollout rollout = Status().rollout();
  std::vector<server::StoredSums> slow;
  Act([&](server::Call& call) {
    return GatherFigures(call, rollout, ParseSchedule(rollout.plan()).value(), now_, &slow)
        .status();
  });
  Report({hosts_[1]}, conversation);
  Pass(absl::Seconds(1));
  Report({hosts_[2]}, conversation);
  Act([&](server::Call& call) { return server::SaveSums(call.db, slow.at(0)); });
  EXPECT_EQ(Figures().new_revision().conversations(), 3);
}

TEST_F(GateSumsTest, APromotionThatTheScheduleOvertakesTakesNoSecondStep) {
  ASSERT_OK(Start("also_remove: 'A'",
                  "steps: ['10%:1h', '50%:1h', '100%'] gates { min_conversations: 0 }"));
  Replica other(folder_.path(), url_, clock_);
  const auto read = [&](server::Api::Work work) { return server_->api.Act("ana", work); };
  const auto write = [&](server::Api::Work work) {
    now_ += absl::Hours(1);
    RETURN_IF_ERROR(other.driver.Tick());
    return server_->api.Act("ana", work);
  };
  const auto request = testing::FromText<v1::SteerRolloutRequest>("action: ROLLOUT_ACTION_PROMOTE");
  v1::SteerRolloutResponse response;
  const absl::Status promoted =
      server_->api.MethodFor(request).handle_in_parts({read, write}, request, response);
  EXPECT_THAT(ErrorOf(promoted), HasSubstr("has just changed"));
  EXPECT_EQ(Status().rollout().step_times_size(), 2);
}

}  // namespace
}  // namespace secateur::rollout
