#include <set>

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include "agent/dialect/api_path.h"
#include "agent/pipeline/upstream_trust.h"
#include "cli/verify/sample_tools.h"
#include "cli/verify/text.h"
#include "cli/verify/trials.h"
#include "tests/harness/harness.h"
#include "tests/support/status.h"
#include "tests/support/tokens/tokenizers.h"

namespace secateur::verify {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using Failures = std::set<v1::Assumption>;

// Thinks, loads the deferred tool, and calls it once it can see it.
standin::Answer Obedient(const standin::Question& question) {
  if (!question.Offers("load_tools")) {
    if (!question.Offers("garden_log") || question.assistant_turns > 0) return {};
    return {.calls = {{"clock"}}, .think = true};
  }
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

int64_t Cl100k(std::string_view text) { return testing::Cl100k().Count(text); }

// A request on its way from `verify` to the stand-in.
struct Sent {
  std::string path;
  std::string body;
  std::function<Reply(const std::string& path, const std::string& body)> post;

  Reply Pass() const { return post(path, body); }
  Reply With(const char* from, const char* to) const {
    return post(Replaced(path, from, to), Replaced(body, from, to));
  }
  bool Counts() const { return Has(path, "count") || Has(path, "input_tokens"); }
  // Bedrock wraps what is to be counted in base64.
  bool Says(std::string_view part) const {
    constexpr std::string_view kBefore = R"("body":")";
    std::string inner;
    if (const size_t at = body.find(kBefore); at != std::string::npos) {
      const size_t start = at + kBefore.size();
      absl::Base64Unescape(body.substr(start, body.find('"', start) - start), &inner);
    }
    return Has(body + inner, part);
  }
  bool IsPruned() const { return Says("\"clock\"") && !Says("garden_log") && !Says("$defs"); }
};

using Gateway = std::function<Reply(const Sent&)>;

struct Fault {
  const char* name;
  // Nothing fails if there is none.
  v1::Assumption breaks;
  const char* consequence;
  Gateway gateway = &Sent::Pass;
  standin::Options options = {.count_tokens = Cl100k, .script = Obedient};
};

struct Platform {
  const char* dialect;
  const char* model;
  const char* url;
  Failures not_tested;

  Route GetRoute() const {
    Route route = ChooseRoute(dialect, model, "any", http::ParseUrl(url).value());
    route.project = "garden";
    return route;
  }
};

constexpr v1::Assumption kBreakpoint = v1::ASSUMPTION_BREAKPOINT_READ_BACK;
constexpr v1::Assumption kPing = v1::ASSUMPTION_PING_READ_BACK;
constexpr v1::Assumption kBound = v1::ASSUMPTION_THINKING_BOUND_AS_EXPECTED;
constexpr const char* kBedrock = "https://bedrock-runtime.us-east-1.amazonaws.com";

// Its Claude does not bind thinking.
const Platform kPlatforms[] = {
    {"", "claude-opus-5", "https://api.anthropic.com"},
    {"", "claude-opus-5@default", "https://us-east5-aiplatform.googleapis.com"},
    {"", "us.anthropic.claude-opus-5", kBedrock},
    {"converse", "us.anthropic.claude-opus-5", kBedrock, {kPing}},
    {"", "gemini-3.8-flash", "https://generativelanguage.googleapis.com", {kBreakpoint, kPing}},
    {"", "gemini-3.8-flash", "https://aiplatform.googleapis.com", {kBreakpoint, kPing}},
    {"", "gpt-6.1-sol", "https://api.openai.com", {kBreakpoint, kPing}},
    {"chat",
     "gpt-5.5",
     "https://api.openai.com",
     {kBreakpoint, kPing, kBound, v1::ASSUMPTION_SAVING_AS_COUNTED}},
};

v1::Verification Try(const Platform& platform, const Fault& fault = {},
                     pricing::Tokens* used = nullptr) {
  standin::Provider provider(fault.options);
  const Route route = platform.GetRoute();
  const auto post = [&](const std::string& path, const std::string& body) {
    const standin::Response response = provider.Handle({path, body});
    return Reply{response.status, response.Body()};
  };
  const auto send = [&](std::string_view path, const std::string& body) {
    EXPECT_NE(agent::ApiPathOf(path.substr(0, path.find('?'))).dialect, nullptr) << path;
    return fault.gateway({std::string(path), body, post});
  };
  v1::Verification run =
      RunTrials(route, http::ParseUrl(platform.url)->address.host, "nonce", send).value().run;
  run.set_url(platform.url);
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

std::optional<bool> Defers(const v1::Verification& run) {
  agent::UpstreamTrust trust;
  trust.Add(run);
  return trust.Defers();
}

TEST(VerifyTest, EveryAssumptionHoldsAtTheStandInWithinTheStatedCost) {
  for (const Platform& platform : kPlatforms) {
    pricing::Tokens used;
    const v1::Verification run = Try(platform, {}, &used);
    SCOPED_TRACE(Describe(run));
    EXPECT_EQ(run.trials_size(), 11);
    EXPECT_EQ(With(v1::TRIAL_RESULT_NOT_TESTED, run), platform.not_tested);
    EXPECT_EQ(With(v1::TRIAL_RESULT_FAILED, run), Failures());
    // Claude's newer tokenizer takes half as many again.
    EXPECT_LT(used.Prompt() * 3 / 2, MostTokens(platform.GetRoute()).Prompt());
    const bool by_reference = platform.GetRoute().api == Api::kMessages;
    EXPECT_EQ(Defers(run), by_reference ? std::optional(true) : std::nullopt);
    EXPECT_EQ(ForPublic(run).url(), platform.url);
  }
}

Gateway Refusing(const std::function<bool(const Sent&)>& refuses, int status = 400) {
  return [=](const Sent& sent) { return refuses(sent) ? Reply{status, "{}"} : sent.Pass(); };
}

Reply BindingThinking(const Sent& sent) {
  if (sent.Says("claude") || Has(sent.path, "claude")) {
    return sent.With("claude-opus-5", "claude-opus-5-6");
  }
  const bool changed = sent.Says("8191") && !sent.Says("garden_log");
  return changed ? Reply{400, "{}"} : sent.Pass();
}

// As a provider that shortens long lists of tools by itself would count.
int64_t CountOldToolsLess(std::string_view text) {
  return Cl100k(text) / (Has(std::string(text), "old_") ? 2 : 1);
}

std::vector<Fault> Faults() {
  constexpr const char* kNoEdits = "without: remove, defer, compact.";
  constexpr const char* kNoCache = "without: breakpoints, keep-warm.";
  return {
      {"only the client's own tools pass", v1::ASSUMPTION_PRUNED_REQUEST_ACCEPTED, kNoEdits,
       Refusing([](const Sent& sent) { return sent.IsPruned() && !sent.Says("8191"); })},
      {"a rate limit proves nothing", {}, "HTTP 429", Refusing(&Sent::IsPruned, 429)},
      {"the count is not what is billed", v1::ASSUMPTION_SAVING_AS_COUNTED, kNoEdits,
       [](const Sent& sent) {
         return sent.Counts() && sent.IsPruned() ? Reply{200, R"({"input_tokens":900})"}
                                                 : sent.Pass();
       }},
      {"removed tools cost less than those that stay",
       v1::ASSUMPTION_SAVING_AS_ESTIMATED,
       "only projected",
       &Sent::Pass,
       {.count_tokens = CountOldToolsLess, .script = Obedient}},
      {"unused definitions are dropped", v1::ASSUMPTION_UNUSED_DEFINITIONS_BILLED,
       "without: compact.schemas.",
       [](const Sent& sent) {
         return sent.Says("$defs") ? sent.With(Filler(600).c_str(), "") : sent.Pass();
       }},
      {"the model binds its thinking", kBound, kNoEdits, BindingThinking},
      {"a deferred tool is billed", v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED, "without: defer.",
       [](const Sent& sent) {
         const bool deferred = sent.Says("defer_loading") || !sent.Says("rose leaf");
         return deferred ? sent.With("Look up", (Filler(700) + "Look up").c_str()) : sent.Pass();
       }},
      {"a load is refused", v1::ASSUMPTION_LOAD_ACCEPTED, "without: defer.",
       Refusing([](const Sent& sent) {
         return sent.Says("load_tools") && (sent.Says("Done.") || sent.Says("tool_reference"));
       })},
      {"the model never loads",
       v1::ASSUMPTION_MODEL_LOADS,
       "without: defer.",
       &Sent::Pass,
       {.count_tokens = Cl100k}},
      {"an answer that is cut short proves nothing",
       {},
       "reached the limit",
       &Sent::Pass,
       {.count_tokens = Cl100k,
        .script = [](const standin::Question&) { return standin::Answer{.text = Filler(1500)}; }}},
      {"nothing is cached", kBreakpoint, kNoCache,
       [sends = 0](const Sent& sent) mutable {
         return sent.With("nonce", std::to_string(++sends).c_str());
       }},
      {"a ping gets output", kPing, "without: keep-warm.",
       [](const Sent& sent) { return sent.With("\"max_tokens\":0", "\"max_tokens\":1"); }},
      {"a stream's usage is another", v1::ASSUMPTION_USAGE_AS_METERED, kNoCache,
       [](const Sent& sent) {
         const bool streams = Has(sent.path, "stream") || sent.Says("\"stream\"");
         return streams ? sent.With("Say hello.", Filler(300).c_str()) : sent.Pass();
       }},
  };
}

TEST(VerifyTest, FindsEachBrokenAssumptionAndNoOtherOnEachPlatform) {
  for (const Platform& platform : kPlatforms) {
    for (const Fault& fault : Faults()) {
      if (platform.not_tested.contains(fault.breaks)) continue;
      const v1::Verification run = Try(platform, fault);
      SCOPED_TRACE(fault.name + ("\n" + Describe(run)));
      Failures wanted = fault.breaks == 0 ? Failures() : Failures{fault.breaks};
      // There a load changes the tools, which bound thinking does not survive either.
      if (fault.breaks == kBound && platform.GetRoute().api == Api::kConverse) {
        wanted.insert(v1::ASSUMPTION_LOAD_ACCEPTED);
      }
      EXPECT_EQ(With(v1::TRIAL_RESULT_FAILED, run), wanted);
      EXPECT_THAT(Describe(run), HasSubstr(fault.consequence));
    }
  }
}

TEST(VerifyTest, FindsAnEndpointThatIgnoresOrRefusesDeferral) {
  for (const auto deferral : {standin::Deferral::kIgnored, standin::Deferral::kRefused}) {
    const v1::Verification run =
        Try(kPlatforms[0],
            {.options = {.count_tokens = Cl100k, .script = Obedient, .deferral = deferral}});
    EXPECT_EQ(With(v1::TRIAL_RESULT_FAILED, run),
              Failures{v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED});
    EXPECT_EQ(Defers(run), false);
  }
}

TEST(VerifyTest, ACloudThatDefersOnlyWithABetaIsNeitherTrustedNorBarred) {
  const v1::Verification run =
      Try(kPlatforms[2], {.gateway = Refusing([](const Sent& sent) {
                            return sent.Says("defer_loading") && !sent.Says("tool-search-tool");
                          })});
  EXPECT_EQ(With(v1::TRIAL_RESULT_HELD, run).size(), 11U);
  EXPECT_EQ(Defers(run), std::nullopt);
}

TEST(VerifyTest, AddressesEachCloudAsItsSdkDoes) {
  const Route vertex = kPlatforms[1].GetRoute();
  EXPECT_EQ(vertex.Path(true),
            "/v1/projects/garden/locations/us-east5/publishers/anthropic/models/"
            "claude-opus-5@default:streamRawPredict");
  EXPECT_EQ(kPlatforms[5].GetRoute().CountingPath(),
            "/v1/projects/garden/locations/global/publishers/google/models/"
            "gemini-3.8-flash:countTokens");
  EXPECT_EQ(ChooseRoute("", "models/gemini-4-neon", "").Path(false),
            "/v1beta/models/gemini-4-neon:generateContent");
  const Route nova =
      ChooseRoute("", "eu.amazon.nova-pro-v1:0", "any", http::ParseUrl(kBedrock).value());
  EXPECT_EQ(nova.region, "us-east-1");
  EXPECT_EQ(nova.Path(false), "/model/eu.amazon.nova-pro-v1%3A0/converse");
  EXPECT_EQ(nova.CountingPath(), "/model/amazon.nova-pro-v1%3A0/count-tokens");
}

TEST(VerifyTest, SendsEachPlatformItsOwnCredentials) {
  testing::Home home;
  testing::StandIn stand_in({.script = Obedient});
  const std::string url = stand_in.server->url();
  const testing::AgentProcess agent(
      home, stand_in, {"--upstream", "bedrock=" + url, "--upstream", "vertex=" + url});
  const auto verify = [&](testing::Arguments arguments) {
    arguments.insert(arguments.begin(), {"verify", "--yes"});
    return home.Cli(arguments);
  };
  const auto sent = [&](const testing::Arguments& arguments, const char* header) {
    const testing::CliResult result = verify(arguments);
    EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
    return std::string(standin::FindHeader(stand_in.provider.Last().request.headers, header));
  };
  constexpr const char* kClaude = "us.anthropic.claude-opus-5-6";
  EXPECT_THAT(verify({kClaude}).err, HasSubstr("set AWS_BEARER_TOKEN_BEDROCK, or"));
  home.environment["AWS_ACCESS_KEY_ID"] = "AKIDEXAMPLE";
  home.environment["AWS_SECRET_ACCESS_KEY"] = "secret";
  EXPECT_THAT(verify({kClaude}).err, HasSubstr("give --region"));
  EXPECT_THAT(sent({kClaude, "--region", "eu-west-1"}, "authorization"),
              HasSubstr("/eu-west-1/bedrock/aws4_request"));
  home.environment["AWS_BEARER_TOKEN_BEDROCK"] = "aws";
  EXPECT_EQ(sent({kClaude, "--dialect", "converse"}, "authorization"), "Bearer aws");

  home.environment["GEMINI_API_KEY"] = "gemini";
  EXPECT_EQ(sent({"gemini-3.8-flash"}, "x-goog-api-key"), "gemini");
  home.environment["CLOUDSDK_AUTH_ACCESS_TOKEN"] = "google";
  EXPECT_THAT(verify({"claude-opus-5-6", "--upstream", "vertex"}).err, HasSubstr("give --project"));
  EXPECT_EQ(sent({"claude-opus-5-6", "--upstream", "vertex", "--project", "p"}, "authorization"),
            "Bearer google");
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
  EXPECT_THAT(declined.err, HasSubstr("$0.354 at list price"));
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

TEST(VerifyTest, SavingsThatTheAgentWouldOverstateAreOnlyProjected) {
  testing::Home home;
  testing::StandIn stand_in({.count_tokens = CountOldToolsLess, .script = Obedient});
  home.Write("agent.yaml", testing::HostFileWith("{remove: [Rare]}"));
  const testing::AgentProcess agent(home, stand_in, {"--config", "agent.yaml"});
  home.environment["ANTHROPIC_API_KEY"] = "sk-ant-secret";
  EXPECT_THAT(home.Cli({"verify", "claude-opus-5-6", "--yes"}).out, HasSubstr("only projected"));
  int opened = 0;
  EXPECT_TRUE(testing::WaitUntil([&] {
    standin::Conversation(
        {.tools = standin::SampleTools({"Read", "Rare"}), .prompt = std::to_string(++opened)})
        .Turn(agent.To("anthropic"), {});
    EXPECT_FALSE(stand_in.provider.Last().receipt.question.Offers("Rare"));
    return testing::IntAt(home.OkJson({"usage"}), "/totals/projectedMicros") > 0;
  }));
}

}  // namespace
}  // namespace secateur::verify
