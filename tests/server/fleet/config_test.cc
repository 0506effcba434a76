#include "common/base/text.h"
#include "common/protos/schema.h"
#include "common/rules/list_history.h"
#include "common/system/files.h"
#include "secateur/v1/admin_lists.pb.h"
#include "secateur/v1/rollout.pb.h"
#include "server/store/lists.h"
#include "server/store/settings.h"
#include "tests/server/support/world.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::vector<std::string> Names(const v1::ListSet& set) {
  std::vector<std::string> names;
  for (const v1::ToolList& list : set.lists()) {
    names.push_back(fmt::format("{}@{}{}", list.name(), list.revision(),
                                list.mode() == v1::MODE_OBSERVE ? " observed" : ""));
  }
  return names;
}

std::vector<std::string> Lists(const Machine& machine) {
  return Names(machine.config.policy().current());
}

std::vector<std::string> History(const Machine& machine) {
  std::vector<std::string> sets;
  for (rules::ListHistory history(machine.config.policy()); history.Next();) {
    sets.push_back(Join(Names(history.Copy())));
  }
  return sets;
}

class ConfigTest : public ::testing::Test {
 protected:
  ConfigTest() { world_.Settle(); }

  void Set(const std::string& patch) {
    world_.SetList(patch);
    world_.Pass(absl::Seconds(1));
  }

  absl::Status Revoke(const std::string& request) {
    return world_.Try<v1::RevokeHostResponse, v1::RevokeHostRequest>(request).status();
  }

  World world_;
  Machine& a_ = world_.Add("a", {{"team", "red"}});
  Machine& b_ = world_.Add("b", {{"team", "blue"}});
};

TEST_F(ConfigTest, AHostIsSentOnlyItsOwnListsAndOnlyWhenTheyChange) {
  const int64_t sent = world_.hub().counters().configs_sent;
  Set("name: 'reds' hosts: 'team=red' remove { names: 'T' }");
  EXPECT_THAT(Lists(a_), ElementsAre("reds@1"));
  EXPECT_EQ(a_.config.origins(0).author(), "ada");
  EXPECT_THAT(Lists(b_), IsEmpty());
  EXPECT_EQ(world_.hub().counters().configs_sent, sent + 1);
  Set("name: 'one' hosts: 'host=b' remove { names: 'T' }");
  EXPECT_THAT(Lists(b_), ElementsAre("one@1"));
}

TEST_F(ConfigTest, AnOperatorsLabelOutranksATokensWhichOutranksAClaim) {
  Machine& c = world_.Add("c", {{"team", "red"}, {"site", "oslo"}});
  c.labels = "team=blue,site=rome,os=mac";
  Set("name: 'greens' hosts: 'team=green,site=oslo,os=mac' remove { names: 'T' }");
  EXPECT_THAT(Lists(c), IsEmpty());
  Must(world_.Try<v1::LabelHostsResponse, v1::LabelHostsRequest>(
      "assignments { host: 'c' labels { key: 'team' value: 'green' } }"));
  world_.Settle();
  EXPECT_THAT(Lists(c), ElementsAre("greens@1"));
}

TEST_F(ConfigTest, ARefusedConfigIsShownAndTheLastGoodOneSurvivesARestart) {
  Set("name: 'l' remove { names: 'T' }");
  a_.verdict = absl::InvalidArgumentError("no room");
  Set("name: 'l' remove { names: 'U' }");
  v1::Host host = world_.HostNamed("a");
  EXPECT_THAT(host.error(), HasSubstr("refused config " + host.wanted_config() + ": no room"));
  EXPECT_NE(host.running_config(), host.wanted_config());

  a_.verdict = absl::OkStatus();
  a_.Kill();
  a_.Boot();
  EXPECT_THAT(Lists(a_), ElementsAre("l@1"));
  world_.Settle();
  EXPECT_THAT(Lists(a_), ElementsAre("l@2"));
  EXPECT_EQ(world_.HostNamed("a").error(), "");
}

TEST_F(ConfigTest, HostsAreListedByPageNameAndCondition) {
  Machine& c = world_.Add("Cab");
  world_.Settle();
  a_.verdict = absl::InvalidArgumentError("no");
  c.Stop();
  Set("name: 'l'");
  const auto listed = [&](const std::string& request) {
    const auto page = Must(world_.Try<v1::ListHostsResponse, v1::ListHostsRequest>(request));
    std::string text;
    for (const v1::Host& host : page.hosts()) text += host.name() + " ";
    return fmt::format("{}of {} {}", text, page.total_size(), page.next_page_token());
  };
  EXPECT_EQ(listed("page_size: 2"), "Cab a of 3 b");
  EXPECT_EQ(listed("page_size: 2 page_token: 'b'"), "b of 3 ");
  EXPECT_EQ(listed("name_contains: 'A'"), "Cab a of 2 ");
  EXPECT_EQ(listed("only: 'away'"), "Cab of 1 ");
  EXPECT_EQ(listed("only: 'drifted'"), "a of 1 ");
  EXPECT_EQ(listed("only: 'errors' hosts: 'team=blue'"), "of 0 ");
}

TEST_F(ConfigTest, AHaltTakesEffectThoughItsConfigIsRefused) {
  Set("name: 'l' remove { names: 'T' }");
  a_.verdict = absl::InvalidArgumentError("no");
  Set("name: 'l' remove { names: 'U' }");
  for (const v1::Halt halt : {v1::HALT_STRICT, v1::HALT_UNSPECIFIED}) {
    Must(world_.Try<v1::SetHaltResponse, v1::SetHaltRequest>("halt: " + v1::Halt_Name(halt)));
    world_.Settle();
    EXPECT_EQ(a_.config.policy().halt(), halt);
    EXPECT_THAT(Lists(a_), ElementsAre("l@1"));
  }
}

TEST_F(ConfigTest, ADamagedConfigFileIsNotApplied) {
  Set("name: 'l' remove { names: 'Tool' }");
  a_.Kill();
  std::string bytes = Must(ReadFile(a_.folder + "/fleet-config"));
  bytes[bytes.find("Tool")] = 'F';
  ASSERT_OK(WriteFile(a_.folder + "/fleet-config", bytes));
  a_.Boot();
  EXPECT_THAT(Lists(a_), IsEmpty());
}

TEST_F(ConfigTest, AnAgentTooOldForPartOfAConfigSaysSoAndAppliesTheRest) {
  auto newer = FromText<v1::ConnectResponse>(
      "config { version: 'v9' policy { current { lists { name: 'x' mode: 7 } "
      "lists { name: 'y' clients: ['codex', 'new'] } lists { name: 'z' clients: 'new' } } } }");
  v1::ToolList* list =
      newer.mutable_config()->mutable_policy()->mutable_current()->mutable_lists(1);
  v1::ToolList::GetReflection()->MutableUnknownFields(list)->AddVarint(99, 1);
  a_.wire().Send(std::make_shared<std::string>(newer.SerializeAsString()));
  world_.Settle();
  EXPECT_THAT(Lists(a_), ElementsAre("x@0 observed", "y@0"));
  EXPECT_EQ(world_.HostNamed("a").error(),
            "it is too old for field 99 of ToolList, the client new, the mode of list x");
}

TEST_F(ConfigTest, PricesTravelOnlyWhenTheyChange) {
  Must(world_.Try<v1::SetPricingResponse, v1::SetPricingRequest>(
      "pricing { overrides { endpoints { multiplier_millionths: 500000 } } }"));
  world_.Settle();
  a_.Kill();
  a_.Boot();
  world_.Settle();
  world_.SetList("name: 'l' remove { names: 'T' }");
  world_.hub().Step(world_.now);
  v1::ConnectResponse sent;
  ASSERT_OK(rpc::Parse(*a_.wire().down.front(), sent));
  EXPECT_FALSE(sent.config().has_pricing());
  world_.Settle();
  EXPECT_EQ(a_.config.pricing().overrides().endpoints(0).multiplier_millionths(), 500000);
}

TEST_F(ConfigTest, EarlierListsGoBackThirtyDaysNewestFirst) {
  Set("name: 'l' remove { names: 'A' }");
  Set("name: 'l' remove { names: 'B' }");
  world_.Pass(absl::Hours(31 * 24));
  Set("name: 'l' remove { names: 'C' }");
  Set("name: 'l' remove { names: 'D' }");
  EXPECT_THAT(History(a_), ElementsAre("l@3", "l@2"));
}

TEST_F(ConfigTest, TheMoveGenerationNeverFallsEvenAfterARestore) {
  const auto move = [&] {
    Must(world_.Try<v1::SetListResponse, v1::SetListRequest>(
        "patch { name: 'l' } options { now: true }"));
    world_.Pass();
    return a_.config.policy().move_generation();
  };
  world_.BackUp();
  const int64_t first = move();
  const int64_t second = move();
  EXPECT_GT(second, first);
  world_.Restore();
  EXPECT_GT(move(), second);
}

TEST_F(ConfigTest, AStagedRevisionReplacesOrIsObservedOnTop) {
  Set("name: 'l' remove { names: 'A' }");
  Must(world_.Try<v1::StartRolloutResponse, v1::StartRolloutRequest>(
      "patch { name: 'l' remove { names: 'B' } } plan { steps: ['observe:1h', 'host=a:1h', '100%'] "
      "}"));
  world_.Settle();
  EXPECT_THAT(Lists(a_), ElementsAre("l@1", "l@2 observed"));
  EXPECT_THAT(History(b_), ElementsAre(""));
  Must(world_.Try<v1::SteerRolloutResponse, v1::SteerRolloutRequest>(
      "action: ROLLOUT_ACTION_PROMOTE"));
  world_.Settle();
  EXPECT_THAT(Lists(a_), ElementsAre("l@2"));
  EXPECT_THAT(Lists(b_), ElementsAre("l@1", "l@2 observed"));
  // Each is told of the other's side, although the second's own lists are as they were.
  EXPECT_THAT(History(a_), ElementsAre("l@1", ""));
  EXPECT_THAT(History(b_), ElementsAre("l@2", ""));
}

TEST_F(ConfigTest, AHaltArrivesThoughTheAgentsDiskIsFull) {
  a_.Spend(1);
  world_.disk.full.insert(a_.folder);
  a_.Cut(true);
  Must(world_.Try<v1::SetHaltResponse, v1::SetHaltRequest>("halt: HALT_STRICT"));
  world_.Pass();
  world_.Pass();
  EXPECT_EQ(a_.config.policy().halt(), v1::HALT_STRICT);
  EXPECT_THAT(world_.HostNamed("a").error(), HasSubstr("disk is full"));
  EXPECT_EQ(world_.Spend(), 1);
}

TEST_F(ConfigTest, ARestartIsNoCloneEvenIfTheOldStreamSeemsAlive) {
  const std::string id = world_.HostNamed("a").id();
  a_.Cut(/*noticed=*/false);
  a_.Kill();
  a_.Boot();
  world_.Settle();
  EXPECT_EQ(Must(pki::ReadHostCertificate(a_.certificate)).host_id, id);
  EXPECT_EQ(world_.hub().counters().streams, 2);
}

TEST_F(ConfigTest, ClonesThatNeverRunTogetherAreToldApartAndShareNoFigure) {
  a_.Cut(true);
  a_.Spend(1);
  a_.Stop();
  Machine& copy = world_.Clone(a_, "copy");
  a_.Boot();
  a_.Spend(10);
  world_.Settle();
  a_.Stop();
  copy.Boot();
  copy.Spend(100);
  world_.Settle();
  const v1::Host host = world_.HostNamed("copy");
  EXPECT_EQ(host.cloned_from(), "a");
  EXPECT_EQ(host.labels().at("team"), "red");
  EXPECT_EQ(world_.Spend(), 111);
  EXPECT_EQ(world_.Usage("hosts: 'host=copy'").totals().cost_micros(), 100);
}

TEST_F(ConfigTest, ARevokedHostCannotComeBackByKeyTokenOrClone) {
  ASSERT_OK(Revoke("host: 'a'"));
  world_.Settle();
  EXPECT_TRUE(absl::IsPermissionDenied(a_.last_error));
  const auto rejoins = [&] {
    world_.Settle();
    return !absl::IsPermissionDenied(a_.last_error);
  };
  a_.last_error = absl::AlreadyExistsError("it claims to be a clone");
  EXPECT_FALSE(rejoins());
  a_.certificate.clear();
  EXPECT_FALSE(rejoins());
  a_.key.clear();
  a_.name = "disguised";
  EXPECT_FALSE(rejoins());
  EXPECT_TRUE(b_.connected());
}

TEST_F(ConfigTest, AKeptTokenBarsOnlyTheRevokedName) {
  ASSERT_OK(Revoke("host: 'a' keep_token: true"));
  world_.Settle();
  a_.key = a_.certificate = "";
  world_.Settle();
  EXPECT_THAT(ErrorOf(a_.last_error), HasSubstr("needs a new token"));
  a_.name = "other";
  world_.Settle();
  EXPECT_TRUE(a_.connected());
}

TEST_F(ConfigTest, ATokenStopsAtItsUsesAndItsTime) {
  const auto join = [&](const std::string& token) {
    Machine& machine = world_.Add("same");
    machine.token = token;
    world_.Settle();
    machine.Stop();
    return ErrorOf(machine.last_error);
  };
  const auto create = [&](const std::string& request) {
    return Must(world_.Try<v1::CreateTokenResponse, v1::CreateTokenRequest>(request)).secret();
  };
  const std::string twice = create("max_uses: 2");
  const std::string brief = create("ttl { seconds: 60 }");
  EXPECT_EQ(join(twice), "");
  EXPECT_EQ(join(twice), "");
  EXPECT_THAT(join(twice), HasSubstr("used up"));
  EXPECT_EQ(join(brief), "");
  world_.now += absl::Seconds(60);
  EXPECT_THAT(join(brief), HasSubstr("has expired"));
}

TEST_F(ConfigTest, AHostThatWasOffForMonthsRejoinsWithoutAToken) {
  const std::string token_id = world_.HostNamed("a").token();
  a_.Stop();
  Must(world_.Try<v1::RevokeTokenResponse, v1::RevokeTokenRequest>("token: '" + token_id + "'"));
  world_.now += absl::Hours(200 * 24);
  a_.Boot();
  world_.Settle();
  EXPECT_EQ(world_.HostNamed("a").state(), v1::HOST_STATE_CONNECTED);
}

TEST_F(ConfigTest, AStreamThatBreaksTheProtocolIsEnded) {
  a_.wire().up.push_back(FromText<v1::ConnectRequest>("hello { epoch: 1 }"));
  b_.wire().up.emplace_back().mutable_heartbeat()->set_trouble(std::string(100'000, 'x'));
  for (Machine* machine : {&a_, &b_}) {
    machine->DeliverUp();
    world_.hub().Step(world_.now);
    EXPECT_TRUE(absl::IsInvalidArgument(machine->wire().closed.value_or(absl::OkStatus())));
  }
}

}  // namespace
}  // namespace secateur::testing
