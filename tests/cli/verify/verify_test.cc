#include <set>

#include <absl/strings/str_replace.h>

#include "agent/pipeline/upstream_trust.h"
#include "cli/verify/text.h"
#include "cli/verify/trials.h"
#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::verify {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Failures = std::set<v1::Assumption>;

// Loads the deferred tool, and calls it once it can see it.
standin::Answer Obedient(const standin::Question& question) {
  if (!question.Offers("load_tools")) return {};
  if (question.assistant_turns == 0)
    return {.calls = {{"load_tools", R"({"names":["garden_log"]})"}}};
  return {.calls = {{"garden_log"}}, .sees = {"garden_log"}};
}

bool Has(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

std::string Replaced(const std::string& text, const char* from, const char* to) {
  return absl::StrReplaceAll(text, {{from, to}});
}

using Post = std::function<Reply(const std::string& body)>;
// What stands between `verify` and the stand-in.
using Gateway = std::function<Reply(const std::string& body, const Post& post)>;

struct Case {
  const char* name;
  Failures failures;
  const char* stopped;
  Gateway gateway = [](const std::string& body, const Post& post) { return post(body); };
  standin::Options options = {.script = Obedient};
  const char* model = "claude-opus-5-6";
  Api api = Api::kMessages;
};

v1::Verification Try(const Case& c, pricing::Tokens* used = nullptr) {
  standin::Provider provider(c.options);
  const auto send = [&](std::string_view path, const std::string& body) {
    return c.gateway(body, [&](const std::string& forwarded) {
      const standin::Response response = provider.Handle({std::string(path), forwarded});
      return Reply{response.status, response.Body()};
    });
  };
  v1::Verification run = RunTrials(c.api, c.model, "nonce", send).value().run;
  const standin::Tokens billed = provider.GetBill().tokens;
  if (used != nullptr) *used = {.input = billed.Prompt(), .output = billed.output};
  return run;
}

Failures With(v1::TrialResult result, const v1::Verification& run) {
  Failures found;
  for (const v1::Trial& trial : run.trials()) {
    if (trial.result() == result) found.insert(trial.assumption());
  }
  return found;
}

TEST(VerifyTest, EveryAssumptionHoldsAtTheStandInWithinTheStatedCost) {
  for (const auto& [api, model, held] : {std::tuple(Api::kMessages, "claude-opus-5-6", 10U),
                                         {Api::kResponses, "gpt-6.1-sol", 6U},
                                         {Api::kChat, "gpt-5.5", 6U}}) {
    pricing::Tokens used;
    const v1::Verification run = Try({.model = model, .api = api}, &used);
    SCOPED_TRACE(Describe(run));
    EXPECT_EQ(run.trials_size(), 10);
    EXPECT_EQ(With(v1::TRIAL_RESULT_HELD, run).size(), held);
    EXPECT_EQ(With(v1::TRIAL_RESULT_FAILED, run), Failures());
    EXPECT_LT(used.Prompt(), kMostTokens.Prompt());
    agent::UpstreamTrust trust;
    trust.Add(run);
    EXPECT_EQ(trust.Defers(), api == Api::kMessages ? std::optional(true) : std::nullopt);
  }
}

TEST(VerifyTest, FindsEachBrokenAssumptionAndNoOther) {
  const auto refusing = [](const std::function<bool(const std::string&)>& refuses,
                           int status = 400) {
    return [=](const std::string& body, const Post& post) {
      return refuses(body) ? Reply{status, "{}"} : post(body);
    };
  };
  const auto renaming = [](const char* from, const char* to) {
    return
        [=](const std::string& body, const Post& post) { return post(Replaced(body, from, to)); };
  };
  const auto is_pruned = [](const std::string& body) {
    return Has(body, "clock") && !Has(body, "garden_log") && !Has(body, "$defs");
  };
  const Case kCases[] = {
      {"only the client's own tools pass",
       {v1::ASSUMPTION_PRUNED_REQUEST_ACCEPTED},
       "remove, defer, compact.",
       refusing(is_pruned)},
      {"a rate limit proves nothing", {}, "may be deferred", refusing(is_pruned, 429)},
      {"the count is not what is billed",
       {v1::ASSUMPTION_SAVING_AS_COUNTED},
       "remove, defer, compact.",
       [&](const std::string& body, const Post& post) {
         return is_pruned(body) && !Has(body, "max_tokens") ? Reply{200, R"({"input_tokens":900})"}
                                                            : post(body);
       }},
      {"unused definitions are dropped",
       {v1::ASSUMPTION_UNUSED_DEFINITIONS_BILLED},
       "without: compact.schemas.",
       [](const std::string& body, const Post& post) {
         return post(Has(body, "$defs") ? Replaced(body, Filler(600).c_str(), "") : body);
       }},
      {"an old name serves a model that binds",
       {v1::ASSUMPTION_THINKING_BOUND_AS_EXPECTED},
       "remove, defer, compact.",
       renaming("claude-opus-5\"", "claude-opus-5-6\""),
       {.script = Obedient},
       "claude-opus-5"},
      {"the flag is ignored",
       {v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED},
       "without: defer.",
       renaming("", ""),
       {.script = Obedient, .deferral = standin::Deferral::kIgnored}},
      {"the flag is refused",
       {v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED},
       "without: defer.",
       renaming("", ""),
       {.script = Obedient, .deferral = standin::Deferral::kRefused}},
      {"references are refused",
       {v1::ASSUMPTION_LOAD_ACCEPTED},
       "without: defer.",
       refusing([](const std::string& body) { return Has(body, "tool_reference"); })},
      {"the model never loads",
       {v1::ASSUMPTION_MODEL_LOADS},
       "without: defer.",
       renaming("", ""),
       {}},
      {"markers are dropped",
       {v1::ASSUMPTION_BREAKPOINT_READ_BACK},
       "without: breakpoints, keep-warm.",
       renaming("cache_control", "dropped")},
      {"a ping gets output",
       {v1::ASSUMPTION_PING_READ_BACK},
       "without: keep-warm.",
       renaming("\"max_tokens\":0", "\"max_tokens\":1")},
      {"streams have no usage",
       {v1::ASSUMPTION_USAGE_AS_METERED},
       "without: breakpoints, keep-warm.",
       [](const std::string& body, const Post& post) {
         Reply reply = post(body);
         if (Has(body, "\"stream\"")) reply.body = Replaced(reply.body, "\"usage\"", "\"used\"");
         return reply;
       }},
  };
  for (const Case& c : kCases) {
    const v1::Verification run = Try(c);
    SCOPED_TRACE(c.name + ("\n" + Describe(run)));
    EXPECT_EQ(With(v1::TRIAL_RESULT_FAILED, run), c.failures);
    EXPECT_THAT(Describe(run), HasSubstr(c.stopped));
  }
}

TEST(VerifyTest, AsksFirstAndTheAgentFollowsWhatItFinds) {
  testing::Home home;
  testing::StandIn stand_in({.script = Obedient});
  home.Write("agent.yaml", testing::HostFileWith("{defer: [Rare]}"));
  const testing::AgentProcess agent(home, stand_in, {"--config", "agent.yaml"});
  int opened = 0;
  const auto defers = [&] {
    std::vector<standin::Tool> tools = standin::SampleTools({"Read", "Rare"});
    tools.push_back({"load_tools", "Loads.", R"({"type":"object","properties":{"names":{}}})"});
    standin::Conversation(
        {.tools = tools, .model = "claude-opus-5-6", .prompt = std::to_string(++opened)})
        .Turn(agent.To("anthropic"), {});
    return !stand_in.provider.Last().receipt.question.Shows("Rare");
  };
  EXPECT_THAT(home.Cli({"verify", "claude-opus-5-6"}).err, HasSubstr("set ANTHROPIC_API_KEY"));
  home.environment["ANTHROPIC_API_KEY"] = "sk-ant-secret";
  EXPECT_THAT(home.Cli({"verify", "claude-opus-4-1", "--yes"}).err, HasSubstr("cheaper model"));
  const testing::CliResult declined = home.Cli({"verify", "claude-opus-5-6"}, "\n");
  EXPECT_THAT(declined.err, HasSubstr("$0.300 at list price"));
  EXPECT_EQ(stand_in.provider.GetBill().requests, 0);
  // The stand-in is not the vendor's own host.
  EXPECT_FALSE(defers());

  const testing::CliResult passed = home.Cli({"verify", "claude-opus-5-6"}, "y\n");
  EXPECT_EQ(passed.exit_code, 0) << passed.out << passed.err;
  for (const char* secret : {"secret", "127.0.0.1"})
    EXPECT_THAT(passed.out, Not(HasSubstr(secret)));
  EXPECT_TRUE(testing::WaitUntil(defers));

  stand_in.provider.SetScript([](const standin::Question&) { return standin::Answer(); });
  EXPECT_EQ(home.Cli({"verify", "claude-opus-5-6", "--yes"}).exit_code, 3);
  EXPECT_TRUE(testing::WaitUntil([&] { return !defers(); }));
}

}  // namespace
}  // namespace secateur::verify
