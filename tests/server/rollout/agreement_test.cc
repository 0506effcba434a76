// The guard, the gate and `why`, against what a real agent does to real requests.

#include <random>

#include <absl/strings/str_replace.h>

#include "cli/connect/why.h"
#include "common/base/text.h"
#include "common/rules/list_patch.h"
#include "tests/server/rollout/fleet.h"
#include "tests/support/host/simulated_host.h"
#include "tests/support/proto.h"

namespace secateur::rollout {
namespace {

using Names = std::set<std::string>;
using rules::ToolId;

// One kind of request that a host makes.
struct Caller {
  const char* client;
  const char* user_agent;
  const char* path;
  std::vector<ToolId> tools;
};

const std::vector<Caller>& Callers() {
  const std::vector<ToolId> flat = {ToolId("Workflow"), ToolId("Cron"), ToolId("search"),
                                    ToolId("mcp__notion__search"), ToolId("mcp__notion__page")};
  const std::vector<ToolId> spaced = {ToolId("Workflow"), ToolId("mcp__notion", "search"),
                                      ToolId("clock", "Cron"), ToolId("mcp__notion__page")};
  static const auto* const callers =
      new std::vector<Caller>{{"claude-code", "claude-cli/2.1.0", "/v1/messages", flat},
                              {"anthropic-sdk", "Anthropic/Python 1.0", "/v1/messages", flat},
                              {"openai-sdk", "OpenAI/JS 6.0", "/v1/responses", flat},
                              {"openai-sdk", "OpenAI/JS 6.0", "/v1/responses", spaced}};
  return *callers;
}

standin::Request RequestOf(const Caller& caller, const Names& calls, const std::string& prompt) {
  const bool messages = std::string_view(caller.path) == "/v1/messages";
  std::vector<std::string> tools;
  for (const ToolId& tool : caller.tools) {
    const std::string own = fmt::format(
        R"({{{}"name":"{}","description":"Does a job.","{}":{{"type":"object","properties":)"
        R"({{"how":{{"anyOf":[{{"type":"string","const":"a"}},{{"type":"string","const":"b"}}]}}}}}}}})",
        messages ? "" : R"("type":"function",)", tool.name(),
        messages ? "input_schema" : "parameters");
    tools.push_back(
        tool.space().empty()
            ? own
            : fmt::format(
                  R"({{"type":"namespace","name":"{}","description":"Some.","tools":[{}]}})",
                  tool.space(), own));
  }
  standin::Answer answer;
  for (const std::string& tool : calls) answer.calls.push_back({tool});
  const std::string head =
      messages
          ? R"("model":"claude-opus-5","max_tokens":99,"messages":[{"role":"user","content":"TEXT"}])"
          : R"("model":"gpt-5","input":"TEXT")";
  return {caller.path,
          fmt::format(R"({{{},"tools":[{}]}})", absl::StrReplaceAll(head, {{"TEXT", prompt}}),
                      Join(tools, ",")),
          {{"content-type", "application/json"},
           {"host", messages ? "api.anthropic.com" : "api.openai.com"},
           {"anthropic-version", "2023-06-01"},
           {messages ? "x-api-key" : "authorization", messages ? "dummy" : "Bearer dummy"},
           {"user-agent", caller.user_agent},
           {std::string(standin::kAnswerHeader), standin::AnswerToJson(answer)}}};
}

class AgreementTest : public FleetTest {
 protected:
  // One conversation on the newest host, with the config that it has now.
  struct Seen {
    Names removed;
    v1::Report report;
  };

  Seen Converse(const Caller& caller, const Names& calls) {
    agent::Settings settings;
    settings.policy = View().ConfigFor(hosts_.back())->policy();
    agent_.Configure(settings);
    const int tools_before = agent_.report().tools_size();
    const int revisions_before = agent_.report().revisions_size();
    standin::Receipt receipt;
    EXPECT_EQ(
        agent_.Send(RequestOf(caller, calls, fmt::format("Job {}.", ++conversations_)), &receipt)
            .status,
        200)
        << receipt.error;

    v1::AgentState state;
    *state.mutable_lists() = settings.policy.current().lists();
    std::vector<connect::Offered> offered;
    for (const ToolId& tool : caller.tools) offered.push_back({tool});
    Seen seen;
    const v1::Report& all = agent_.report();
    seen.report.mutable_tools()->Add(all.tools().begin() + tools_before, all.tools().end());
    seen.report.mutable_revisions()->Add(all.revisions().begin() + revisions_before,
                                         all.revisions().end());
    for (const ToolId& tool : caller.tools) {
      const bool removed = std::ranges::count(receipt.question.tools, tool.full()) == 0;
      if (removed) seen.removed.insert(tool.full());
      const auto why = connect::Explain(tool.full(), state, offered,
                                        {.client = caller.client, .path = caller.path});
      EXPECT_EQ(why.action == rules::Action::kRemove, removed) << "why " << tool.full();
    }
    return seen;
  }

  void Deliver(const v1::Report& report) {
    ReportEach({hosts_.back()}, [&](const server::Host&) { return report; });
  }

  bool Chance(int percent) { return static_cast<int>(random_() % 100) < percent; }

  // `run` keeps it to the hosts of one run.
  v1::ToolList RandomList(const std::string& name, int run, bool with_paths) {
    static const std::vector<std::string> kEntries = {
        "Workflow", "Cron", "search", "mcp__notion__search", "mcp__notion__*", "clock__*", "*r*"};
    v1::ToolList list;
    list.set_name(name);
    list.set_hosts(fmt::format("run={}{}", run,
                               Chance(70)   ? ""
                               : Chance(50) ? ",team=a"
                                            : ",team!=a"));
    list.set_mode(Chance(15) ? v1::MODE_OBSERVE : v1::MODE_ENFORCE);
    if (Chance(25)) list.add_clients(Callers()[random_() % Callers().size()].client);
    if (with_paths && Chance(40)) list.add_paths(Chance(50) ? "/messages" : "/v1/responses");
    for (const std::string& entry : kEntries) {
      if (Chance(25)) list.add_remove(entry);
      if (Chance(10)) list.add_keep(entry);
      if (Chance(10)) list.add_defer(entry);
      if (Chance(15)) list.mutable_compact()->add_enums(entry);
    }
    return list;
  }

  testing::SimulatedHost agent_;
  int conversations_ = 0;
  std::mt19937_64 random_;  // NOLINT(*-random-generator-seed): each run seeds it.
};

TEST_F(AgreementTest, TheGuardTheGateAndWhyAgreeWithTheEdit) {
  int losses = 0;
  for (int run = 0; run < 300 && !HasFailure(); ++run) {
    random_.seed(run);
    // Reports do not tell a request's path, so with paths the server may also suspect too much.
    const bool with_paths = run % 4 == 0;
    AddHosts(1, {{"run", std::to_string(run)}, {"team", Chance(50) ? "a" : "b"}});
    const Caller& caller = Callers()[random_() % Callers().size()];
    v1::Declaration fleet;
    fleet.set_has_lists(true);
    for (const char* name : {"a", "l", "z"}) {
      if (Chance(80)) *fleet.add_lists()->mutable_list() = RandomList(name, run, with_paths);
    }
    const v1::ToolList changed = RandomList("l", run, with_paths);
    SCOPED_TRACE(fmt::format("seed {}, {}:\n{}then\n{}", run, caller.client, fleet.DebugString(),
                             changed.DebugString()));
    ASSERT_OK(
        (Ask<v1::ApplyResponse, v1::ApplyRequest>("declaration {" + testing::ToText(fleet) + "}")));
    Names calls;
    for (const ToolId& tool : caller.tools) {
      if (Chance(60)) calls.insert(tool.full());
    }
    // A model can call only what it was sent.
    const Names was_removed = Converse(caller, {}).removed;
    for (const std::string& tool : was_removed) calls.erase(tool);
    Deliver(Converse(caller, calls).report);
    now_ += absl::Minutes(2);

    const std::string patch = "patch {" + testing::ToText(rules::WholePatch(changed)) + "}";
    const auto started = Ask<v1::StartRolloutResponse, v1::StartRolloutRequest>(
        patch + "plan { steps: ['observe:1h', '100%'] } force: true");
    ASSERT_OK(started);
    Names guarded;
    for (const v1::CalledTool& called : started->review().called()) guarded.insert(called.tool());
    const Seen observing = Converse(caller, calls);
    EXPECT_EQ(observing.removed, was_removed);
    Deliver(observing.report);
    const v1::RolloutStatus status = Status();
    Names gated;
    for (const v1::GateCalls& called : status.figures().calls()) gated.insert(called.tool());

    ASSERT_OK(Steer("CANCEL"));
    ASSERT_OK((Ask<v1::SetListResponse, v1::SetListRequest>(patch + "options { force: true }")));
    Names lost = Converse(caller, {}).removed;
    std::erase_if(lost, [&](const std::string& tool) { return !calls.contains(tool); });
    losses += lost.empty() ? 0 : 1;
    for (const Names* said : {&guarded, &gated}) {
      SCOPED_TRACE(said == &guarded ? "the guard" : "the gate");
      EXPECT_THAT(*said, ::testing::IsSupersetOf(lost));
      EXPECT_TRUE(with_paths || *said == lost) << ::testing::PrintToString(*said);
    }
    now_ += absl::Minutes(2);
  }
  fmt::print("{} of the changes took a called tool\n", losses);
  EXPECT_GT(losses, 40);
}

TEST_F(AgreementTest, ObservingTheRemovalOfACompactedToolSeesItsCallsAndProjectsASaving) {
  AddHosts(1);
  ASSERT_OK(Set("compact_enums { names: '*' }"));
  ASSERT_OK(Start("also_remove: 'Workflow'",
                  "steps: ['observe:1h', '100%'] gates { min_conversations: 1 }"));
  for (int i = 0; i < 5; ++i) Deliver(Converse(Callers()[0], {"Workflow"}).report);
  EXPECT_GT(agent_.Booked().projected_micros(), 0);
  Pass(absl::Hours(1));
  EXPECT_EQ(Status().rollout().state(), v1::ROLLOUT_STATE_ROLLED_BACK);
  EXPECT_EQ(Status().rollout().reason(), "Workflow was called 5 times on host-0");
}

}  // namespace
}  // namespace secateur::rollout
