// What people, and what hosts, are told of a list's past.

#include "server/lists/history.h"

#include "common/base/text.h"
#include "common/protos/enum_words.h"
#include "common/protos/schema.h"
#include "common/rules/list_history.h"
#include "secateur/v1/link.pb.h"
#include "server/store/lists.h"
#include "tests/server/rollout/fleet.h"

namespace secateur::rollout {
namespace {

using ::testing::ElementsAre;
using testing::ErrorOf;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::UnorderedElementsAre;

constexpr const char* kCanary = "steps: ['host=host-0:1h', '100%'] gates { min_conversations: 0 }";

class HistoryTest : public FleetTest {
 protected:
  HistoryTest() { AddHosts(2); }

  // Oldest first.
  std::vector<std::string> Revisions() {
    std::vector<std::string> lines;
    const auto answer =
        Ask<v1::ListRevisionsResponse, v1::ListRevisionsRequest>("name: 'l'").value();
    for (const v1::ListRevision& each : answer.revisions()) {
      lines.insert(lines.begin(),
                   fmt::format("{} from {} by {}, {}: {}", each.list().revision(), each.parent(),
                               each.author(),
                               EnumWords(v1::RevisionState_Name(each.state()), "REVISION_STATE_"),
                               *each.differences().rbegin()));
      EXPECT_EQ(each.differences_size(), each.parent() == 0 ? 2 : 1);
    }
    return lines;
  }

  v1::Policy PolicyOf(server::Host host, bool reads_history = true) {
    v1::Hello hello;
    hello.set_reads_history(reads_history);
    host.hello = hello.SerializeAsString();
    v1::Policy policy;
    Act([&](server::Call& call) -> absl::Status {
      ASSIGN_OR_RETURN(server::FleetView view, server::FleetView::Load(call.db));
      RETURN_IF_ERROR(view.LoadHistory(call.db, now_));
      policy = view.DeliveryFor(host).config->policy();
      return absl::OkStatus();
    });
    return policy;
  }

  // What each of the host's other sets of lists removes, newest first.
  std::vector<std::string> OtherSets(const server::Host& host) {
    const v1::Policy policy = PolicyOf(host);
    std::vector<std::string> sets;
    for (rules::ListHistory history(policy); history.Next();) {
      std::multiset<std::string> removed;
      for (const v1::ToolList* list : history.Lists()) {
        removed.insert(list->remove().begin(), list->remove().end());
      }
      sets.push_back(Join(std::vector(removed.begin(), removed.end()), ""));
    }
    return sets;
  }

  void ApplyLists(int count, const std::string& tool) {
    std::string lists;
    for (int i = 0; i < count; ++i) {
      lists += fmt::format("lists {{ list {{ name: 'l{}' remove: '{}' }} }}", i, tool);
    }
    ASSERT_OK(
        (Ask<v1::ApplyResponse, v1::ApplyRequest>("declaration { has_lists: true " + lists + "}")));
  }
};

TEST_F(HistoryTest, EachRevisionShowsItsAuthorsOwnChangeAndWhatBecameOfIt) {
  ASSERT_OK(Set("also_remove: 'Old'"));
  ASSERT_OK(Start("also_remove: 'Workflow'", kCanary));
  Report({hosts_[0]},
         "revisions { list: 'l' revision: 2 removed_tool_calls { tool: 'Workflow' calls: 1 } }");
  Pass(absl::Minutes(1));
  actor_ = "bob";
  ASSERT_OK(Set("also_remove: 'WebSearch'"));
  actor_ = "ada";
  ASSERT_OK(Start("also_remove: 'Cron'", kCanary));
  actor_ = "bob";
  ASSERT_OK(Set("also_keep: 'Read'"));
  EXPECT_THAT(Revisions()[4], HasSubstr("staged"));
  Pass(absl::Hours(1));
  ASSERT_OK(Start("also_remove: 'Last'", kCanary));
  ASSERT_OK(Steer("CANCEL"));
  const auto expected = ElementsAre(
      "1 from 0 by ana, replaced: + remove Old", "2 from 1 by ana, rolled back: + remove Workflow",
      "3 from 1 by bob, replaced: + remove WebSearch", "4 from 3 by ada, replaced: + remove Cron",
      "5 from 4 by bob, replaced: + keep Read", "6 from 3 by bob, replaced: + keep Read",
      "7 from 6 by ada, in force: + remove Cron", "8 from 7 by bob, cancelled: + remove Last");
  EXPECT_THAT(Revisions(), expected);

  // As 0.1.0 stored them.
  Act([&](server::Call& call) -> absl::Status {
    for (int64_t number = 1; number <= 8; ++number) {
      ASSIGN_OR_RETURN(v1::ListRevision revision, server::GetRevision(call.db, "l", number));
      revision.clear_parent();
      revision.clear_rollout();
      RETURN_IF_ERROR(call.db.Execute("UPDATE list_revisions SET body = ? WHERE revision = ?",
                                      {sql::Blob{revision.SerializeAsString()}, number}));
    }
    return absl::OkStatus();
  });
  EXPECT_THAT(Revisions(), expected);
}

TEST_F(HistoryTest, AListThatExistsOnlyAsARolloutIsListed) {
  ASSERT_OK(Start("also_remove: 'A'", kCanary));
  const auto lists = Ask<v1::ListListsResponse, v1::ListListsRequest>("name: 'l'").value();
  ASSERT_THAT(lists.in_rollout(), SizeIs(1));
  EXPECT_TRUE(lists.in_rollout(0).is_new());
  EXPECT_EQ(lists.in_rollout(0).enforcing_hosts(), 1);
  EXPECT_EQ(lists.in_rollout(0).host_count(), 2);
}

TEST_F(HistoryTest, APromotionThatWasOvertakenOrRepeatedTakesNoFurtherStep) {
  ASSERT_OK(Start("also_remove: 'A'", "steps: ['observe:1h', '50%:1h', '100%']"));
  ASSERT_OK(Steer("PROMOTE id: 1 expected_step: 1"));
  const absl::Status again = Steer("PROMOTE id: 1 expected_step: 1");
  EXPECT_TRUE(absl::IsAborted(again)) << again;
  EXPECT_THAT(Removing("A"), SizeIs(1));
  ASSERT_OK(Steer("CANCEL"));
  ASSERT_OK(Start("also_remove: 'B'", "steps: ['observe:1h', '50%:1h', '100%']"));
  EXPECT_THAT(ErrorOf(Steer("PROMOTE id: 1 expected_step: 2")), HasSubstr("rolled back"));
  EXPECT_THAT(Removing("B"), IsEmpty());
}

TEST_F(HistoryTest, APreviewHoldsUntilTheListOrItsQueueChanges) {
  constexpr const char* kLater = "at: '+1h' steps: ['observe:1h', '50%:1h', '100%']";
  const auto preview = [&] {
    const auto tried = Start("also_remove: 'A'", kLater, "dry_run: true").value();
    return fmt::format("expected_version: '{}'", tried.status().version());
  };
  const auto is_refused = [&](const std::string& expecting) {
    return absl::IsAborted(Start("also_remove: 'A'", kLater, expecting).status());
  };
  std::string seen = preview();
  ASSERT_OK(Start("also_remove: 'B'", kLater));
  EXPECT_TRUE(is_refused(seen)) << "a colleague's rollout, which has no revision yet";
  seen = preview();
  ASSERT_OK(Steer("CANCEL"));
  EXPECT_TRUE(is_refused(seen)) << "it would no longer wait in a queue";
  ASSERT_OK(Start("also_remove: 'C'", kLater));
  seen = preview();
  ASSERT_OK(Steer("PROMOTE"));
  ASSERT_OK(Start("also_remove: 'A'", kLater, seen));
  EXPECT_TRUE(is_refused(seen)) << "sent twice";
}

TEST_F(HistoryTest, AQueuedRolloutIsNotTimedBeforeTheOneAheadCanEnd) {
  ASSERT_OK(Start("also_remove: 'A'", "steps: ['50%:5h', '100%']"));
  const auto queued = Start("also_remove: 'B'", "steps: ['50%', 'approve', '100%']");
  EXPECT_EQ(rpc::ToTime(queued->status().steps(0).time()), now_ + absl::Hours(5));
  EXPECT_FALSE(Start("also_remove: 'C'", "")->status().steps(0).has_time());
}

TEST_F(HistoryTest, OneApplyIsOneSet) {
  for (const char* tool : {"A", "B", "C"}) ApplyLists(5, tool);
  EXPECT_THAT(OtherSets(hosts_[0]), ElementsAre("BBBBB", "AAAAA", ""));
}

TEST_F(HistoryTest, TheOtherSideOfARolloutStaysKnownFor30DaysAfterItIsCancelled) {
  server_->fleet.forget_hosts_after = absl::Hours(100 * 24);
  ASSERT_OK(Set("also_remove: 'A'"));
  now_ += absl::Hours(31 * 24);
  ASSERT_OK(Start("also_remove: 'B'", kCanary));
  EXPECT_THAT(OtherSets(hosts_[0]), ElementsAre("A"));
  EXPECT_THAT(OtherSets(hosts_[1]), ElementsAre("AB"));
  ASSERT_OK(Steer("CANCEL"));
  ASSERT_OK(Set("also_remove: 'C'"));
  EXPECT_THAT(OtherSets(hosts_[1]), ElementsAre("A", "AB"));
  now_ += absl::Hours(31 * 24);
  EXPECT_THAT(OtherSets(hosts_[1]), IsEmpty());
}

TEST_F(HistoryTest, KnowsTheOtherSideOfARolloutThatTheLastReleaseStarted) {
  ASSERT_OK(Start("also_remove: 'A'", kCanary));
  Act([](server::Call& call) {
    return call.db.Execute("UPDATE list_revisions SET staged_change = 0");
  });
  EXPECT_THAT(OtherSets(hosts_[1]), ElementsAre("A"));
  ASSERT_OK(Steer("CANCEL"));
  EXPECT_THAT(OtherSets(hosts_[1]), ElementsAre("A"));
}

TEST_F(HistoryTest, HoldsEachMixOfRolloutsAndNothingThatWasOnlyObserved) {
  ASSERT_OK(Start("also_remove: 'A'", kCanary));
  for (const char* other :
       {"patch { name: 'm' also_remove: 'B' } plan { steps: ['50%:1h', '100%'] }",
        "patch { name: 'n' also_remove: 'C' } plan { steps: ['observe:1h', '100%'] }",
        "patch { name: 'o' also_remove: 'D' hosts: 'gpu' }"}) {
    ASSERT_OK((Ask<v1::StartRolloutResponse, v1::StartRolloutRequest>(other)));
  }
  const bool has_b = Removing("B").front().name == "host-0";
  EXPECT_THAT(OtherSets(hosts_[0]), UnorderedElementsAre("", "B", has_b ? "A" : "AB"));
}

TEST_F(HistoryTest, ALargeListThatChangesOftenCostsOnlyItsChanges) {
  std::string entries;
  for (int i = 0; i < 400; ++i) entries += fmt::format("also_keep: '{:0>250}' ", i);
  ASSERT_OK(Set(entries));
  for (int i = 0; i < 60; ++i) ASSERT_OK(Set(fmt::format("remove {{ names: 'T{}' }}", i)));
  const std::vector<std::string> sets = OtherSets(hosts_[0]);
  ASSERT_THAT(sets, SizeIs(61));
  EXPECT_EQ(sets[58], "T0");
  const v1::Policy policy = PolicyOf(hosts_[0]);
  EXPECT_LT(policy.ByteSizeLong(), policy.current().ByteSizeLong() + 4000);
}

TEST_F(HistoryTest, AnOldAgentGetsTheLatestSetsInFullAndNoFieldThatItLacks) {
  for (int i = 0; i < 10; ++i) ASSERT_OK(Set(fmt::format("remove {{ names: 'T{}' }}", i)));
  const v1::Policy policy = PolicyOf(hosts_[0], /*reads_history=*/false);
  EXPECT_THAT(policy.history(), IsEmpty());
  ASSERT_THAT(policy.earlier(), SizeIs(6));
  EXPECT_THAT(policy.earlier(0).lists(0).remove(), ElementsAre("T8"));
}

}  // namespace
}  // namespace secateur::rollout
