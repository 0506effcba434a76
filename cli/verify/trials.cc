#include "cli/verify/trials.h"

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <optional>

#include <boost/json.hpp>
#include <fmt/format.h>

#include "agent/dialect/loader.h"
#include "agent/dialect/models.h"
#include "agent/dialect/refusal.h"
#include "agent/edit/prune.h"
#include "agent/meter/meter.h"
#include "cli/verify/estimate.h"
#include "cli/verify/probe.h"

namespace secateur::verify {
namespace {

using boost::json::array;
using boost::json::object;

// Where only the prompt's size matters, and where the model has to think or call. Chat may refuse
// a request whose reasoning does not fit, so even the first leaves room.
constexpr int64_t kShortAnswer = 160;
constexpr int64_t kLongAnswer = 1500;
constexpr int kBulkWords = 600;
// Above every model's shortest cached prefix.
constexpr int kCachedWords = 5000;
// The agent learns a model's scale from the tools that stay. They must outweigh what a provider
// adds to any prompt with tools, as a coding agent's do.
constexpr int kStayingTools = 25;
constexpr int kRemovedTools = 7;
// How far the estimate of a saving may be above the count.
constexpr int64_t kMostPercentOver = 10;

constexpr const char* kBulky = "garden_log";
constexpr const char* kToolSearchBeta = "tool-search-tool-2025-10-19";
constexpr const char* kHello = "Say hello.";

ProbeTool SmallTool() { return {"clock", "Tells the time."}; }
ProbeTool BulkyTool() { return {kBulky, "Looks up the garden log. Index: " + Filler(kBulkWords)}; }
ProbeTool Loader() {
  return {std::string(agent::kLoaderName), std::string(agent::kLoaderDescription),
          std::string(agent::kLoaderSchema)};
}

// One request's answer, as the agent's meter reads it.
struct Outcome {
  Reply reply;
  agent::Answer answer;

  bool accepted() const { return reply.status == 200 && !answer.failed; }
  // As opposed to a rate limit, an outage or a lost connection.
  bool refused() const { return reply.status == 400 || reply.status == 422; }
  pricing::Tokens tokens() const {
    return answer.usage ? answer.usage->passes.back().tokens : pricing::Tokens();
  }
  int64_t prompt() const { return tokens().Prompt(); }
  // Of a long answer. What it would have called after that is not known.
  bool WasCutShort() const { return tokens().output > kLongAnswer * 9 / 10; }
  bool Thought() const {
    return answer.signature != 0 || reply.body.find("\"thoughtSignature\"") != std::string::npos ||
           reply.body.find("\"encrypted_content\"") != std::string::npos;
  }
  bool Calls(std::string_view tool) const { return std::ranges::count(answer.calls, tool) > 0; }
};

bool Near(int64_t a, int64_t b) { return std::abs(a - b) <= 10 + std::max(a, b) * 3 / 100; }

// A gateway may give Claude any name, but Converse also serves other makers' models.
bool TakesClaudesFields(const Route& route) {
  return route.api == Api::kMessages || (route.api == Api::kConverse && route.IsClaude());
}

// `pattern` names what it removes, or defers.
v1::ListSet ListFor(const char* pattern, bool defer) {
  v1::ListSet lists;
  v1::ToolList& list = *lists.add_lists();
  list.set_name("verify");
  (defer ? list.mutable_defer() : list.mutable_remove())->Add(pattern);
  return lists;
}

class Trials {
 public:
  Trials(const Route& route, const std::string& host, const Send& send)
      : route_(route), host_(host), send_(send) {}

  absl::StatusOr<Findings> Run(const std::string& nonce) && {
    const Probe whole = Ask(kHello, {SmallTool(), BulkyTool()});
    const Outcome plain = Post(whole.Body());
    if (!plain.accepted()) return absl::FailedPreconditionError("a plain request was not answered");
    TryPruning(whole, plain);
    TryEstimate();
    TryUnusedDefinitions();
    TryThinking();
    TryDeferral();
    TryCache(nonce);
    TryUsage(whole, plain);
    findings_.run.set_model(route_.model);
    findings_.run.set_dialect(std::string(route_.Name()));
    return std::move(findings_);
  }

 private:
  Probe Ask(const std::string& prompt, const std::vector<ProbeTool>& tools,
            int64_t most_output = kShortAnswer) const {
    return {route_, prompt, tools, most_output};
  }

  Outcome Post(const std::string& body, bool streamed = false) {
    Outcome outcome{.reply = send_(route_.Path(streamed), body)};
    if (outcome.reply.status != 200) return outcome;
    agent::Meter meter(route_.Dialect());
    meter.Feed(outcome.reply.body);
    meter.Finish();
    outcome.answer = std::move(meter.answer());
    if (outcome.answer.usage) findings_.usage.push_back(*outcome.answer.usage);
    return outcome;
  }

  std::optional<int64_t> Count(const std::string& body) const {
    if (route_.CountingPath().empty()) return std::nullopt;
    const Reply reply = send_(route_.CountingPath(), ForCounting(route_, body));
    return reply.status == 200 ? CountIn(reply.body) : std::nullopt;
  }

  // The body as the agent sends it under a list that removes those tools, or defers them.
  std::string Edited(const Probe& probe, bool defer, const char* tools = kBulky) const {
    return agent::Prune(probe.Body(), &route_.Dialect(), ListFor(tools, defer), route_.model, host_)
        .body;
  }

  void Note(v1::Assumption assumption, v1::TrialResult result, const std::string& evidence) {
    v1::Trial& trial = *findings_.run.add_trials();
    trial.set_assumption(assumption);
    trial.set_result(result);
    trial.set_evidence(evidence);
  }
  void Judge(v1::Assumption assumption, bool held, const std::string& evidence) {
    Note(assumption, held ? v1::TRIAL_RESULT_HELD : v1::TRIAL_RESULT_FAILED, evidence);
  }
  void Skip(std::initializer_list<v1::Assumption> assumptions, const std::string& why) {
    for (const v1::Assumption one : assumptions) Note(one, v1::TRIAL_RESULT_NOT_TESTED, why);
  }

  // Whether the request was answered. If not, the assumption has failed or could not be tested.
  bool Answered(v1::Assumption assumption, const Outcome& outcome) {
    if (outcome.accepted()) return true;
    Note(assumption, outcome.refused() ? v1::TRIAL_RESULT_FAILED : v1::TRIAL_RESULT_NOT_TESTED,
         outcome.reply.status == 0 ? "no answer" : fmt::format("HTTP {}", outcome.reply.status));
    return false;
  }

  // Whether both were answered with usage. If not, the assumption could not be tested.
  bool Measured(v1::Assumption assumption, const Outcome& one, const Outcome& other) {
    if (one.prompt() > 0 && other.prompt() > 0) return true;
    Skip({assumption}, "no answer with usage");
    return false;
  }

  void TryPruning(const Probe& whole, const Outcome& plain) {
    const std::string body = Edited(whole, false);
    pruned_ = Post(body);
    if (Answered(v1::ASSUMPTION_PRUNED_REQUEST_ACCEPTED, pruned_)) {
      Judge(v1::ASSUMPTION_PRUNED_REQUEST_ACCEPTED, true, "HTTP 200");
    }
    if (!Measured(v1::ASSUMPTION_SAVING_AS_COUNTED, plain, pruned_)) return;
    const int64_t saved = plain.prompt() - pruned_.prompt();
    counted_ = Count(whole.Body());
    if (const std::optional<int64_t> after = Count(body); counted_ && after) {
      Judge(v1::ASSUMPTION_SAVING_AS_COUNTED, saved > 0 && Near(saved, *counted_ - *after),
            fmt::format("{} fewer tokens billed, {} fewer counted", saved, *counted_ - *after));
    } else {
      Note(v1::ASSUMPTION_SAVING_AS_COUNTED,
           saved < kBulkWords / 2 ? v1::TRIAL_RESULT_FAILED : v1::TRIAL_RESULT_NOT_TESTED,
           fmt::format("{} fewer tokens billed; there is no count to compare", saved));
    }
  }

  void TryEstimate() {
    constexpr v1::Assumption kEstimate = v1::ASSUMPTION_SAVING_AS_ESTIMATED;
    constexpr const char* kRemoved = "old_*";
    std::vector<ProbeTool> tools = ServerTools("", kStayingTools);
    for (const ProbeTool& tool : ServerTools("old_", kRemovedTools)) tools.push_back(tool);
    const Probe whole = Ask(kHello, tools);
    const std::string body = Edited(whole, false, kRemoved);
    const Outcome pruned = Post(body);
    if (!Measured(kEstimate, pruned, pruned)) return;
    std::optional<int64_t> before = Count(whole.Body());
    std::optional<int64_t> after = Count(body);
    const bool counts = before && after;
    if (!counts) {
      before = Post(whole.Body()).prompt();
      after = pruned.prompt();
    }
    const int64_t saved = *before - *after;
    if (saved <= 0) return Skip({kEstimate}, "there is no saving to compare");
    const int64_t booked =
        EstimateSaving(route_, whole.Body(), ListFor(kRemoved, false), *pruned.answer.usage);
    const int64_t percent = (booked - saved) * 100 / saved;
    Judge(kEstimate, percent <= kMostPercentOver,
          fmt::format("{} tokens booked, {} fewer {}: {:+}%{}", booked, saved,
                      counts ? "counted" : "billed", percent,
                      percent < -kMostPercentOver ? "; the agent errs low" : ""));
  }

  void TryUnusedDefinitions() {
    ProbeTool tool = SmallTool();
    object schema = boost::json::parse(tool.schema).as_object();
    schema["$defs"] =
        object{{"Unused", object{{"type", "string"}, {"description", Filler(kBulkWords)}}}};
    tool.schema = boost::json::serialize(schema);
    const Outcome with = Post(Ask(kHello, {tool}).Body());
    if (!Measured(v1::ASSUMPTION_UNUSED_DEFINITIONS_BILLED, with, pruned_)) return;
    const int64_t more = with.prompt() - pruned_.prompt();
    Judge(v1::ASSUMPTION_UNUSED_DEFINITIONS_BILLED, more > kBulkWords / 2,
          fmt::format("{} more tokens for {} words", more, kBulkWords));
  }

  void TryThinking() {
    constexpr v1::Assumption kBound = v1::ASSUMPTION_THINKING_BOUND_AS_EXPECTED;
    if (route_.api == Api::kChat) return Skip({kBound}, "this API replays no thinking");
    Probe probe = Ask("Think it through: is 8191 prime? If so, call the tool clock.",
                      {SmallTool(), BulkyTool()}, kLongAnswer);
    const bool claude = TakesClaudesFields(route_);
    if (claude) probe.Think();
    const Outcome first = Post(probe.Body());
    if (!first.Thought()) return Skip({kBound}, "the model did not think");
    probe.Hear(first.reply.body);
    // The same history, with one tool fewer than its thinking was made with.
    const Outcome changed = Post(Edited(probe, false));
    // Only Claude's words for that refusal are known. Another's shows in that the same tools pass.
    const bool bound = changed.refused() && (claude ? agent::CauseOfRefusal(changed.reply.body) ==
                                                          agent::RefusalCause::kBoundThinking
                                                    : Post(probe.Body()).accepted());
    if (!bound && !changed.accepted())
      return Skip({kBound}, fmt::format("HTTP {}", changed.reply.status));
    const bool expected = route_.Dialect().signs_tools && agent::BindsThinking(route_.model);
    Judge(kBound, expected || !bound,
          fmt::format("other tools were {}{}", bound ? "refused" : "accepted",
                      bound == expected ? ", as expected"
                      : bound           ? ", which was not expected"
                                        : "; the agent takes care all the same"));
  }

  void TryDeferral() {
    const agent::Loading loading = agent::SafeLoading(
        route_.Dialect(), {.model = route_.model, .host = host_, .defers = true});
    findings_.run.set_defers_by_reference(loading == agent::Loading::kByReference);
    const std::string prompt =
        fmt::format("Look up roses with the tool {}. Load it first if it is not loaded.", kBulky);
    const std::vector<ProbeTool> tools = {Loader(), SmallTool(), BulkyTool()};
    Probe probe = Ask(prompt, tools, kLongAnswer);
    const std::string deferred = Edited(probe, true);
    const auto give_up = [&](const std::string& why) {
      Skip({v1::ASSUMPTION_LOAD_ACCEPTED, v1::ASSUMPTION_MODEL_LOADS}, why);
    };
    if (deferred == probe.Body()) {
      Skip({v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED}, "the agent cannot defer for this model");
      return give_up("nothing was deferred");
    }
    Outcome first = Post(deferred);
    const bool needs_beta =
        first.refused() && route_.cloud != Cloud::kNone && loading == agent::Loading::kByReference;
    if (needs_beta) {
      // Only a client that defers tools itself sends this, so no other may be given deferred ones.
      findings_.run.set_defers_by_reference(false);
      first = Post(Edited(probe.Set("anthropic_beta", array(1, kToolSearchBeta)), true));
    }
    if (!Answered(v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED, first))
      return give_up("nothing was deferred");
    if (const Outcome eager = Post(Ask(prompt, tools).Body());
        Measured(v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED, eager, first)) {
      const int64_t saved = eager.prompt() - first.prompt();
      Judge(v1::ASSUMPTION_DEFERRED_TOOL_NOT_BILLED, saved > kBulkWords / 2,
            fmt::format("{} fewer tokens for {} words{}", saved, kBulkWords,
                        needs_beta ? ", but only with the tool search beta" : ""));
    }
    constexpr const char* kCutShort = "its answer reached the limit on output";
    if (!first.Calls(agent::kLoaderName)) {
      if (first.WasCutShort()) return give_up(kCutShort);
      Skip({v1::ASSUMPTION_LOAD_ACCEPTED}, "there was no load");
      return Judge(
          v1::ASSUMPTION_MODEL_LOADS, false,
          first.Calls(kBulky) ? "it called the tool unloaded" : "it did not call the loader");
    }
    probe.Hear(first.reply.body);
    const Outcome second = Post(Edited(probe, true));
    if (!Answered(v1::ASSUMPTION_LOAD_ACCEPTED, second)) {
      return Skip({v1::ASSUMPTION_MODEL_LOADS}, "its load was not answered");
    }
    Judge(v1::ASSUMPTION_LOAD_ACCEPTED, true, "HTTP 200");
    if (!second.Calls(kBulky) && second.WasCutShort()) {
      return Skip({v1::ASSUMPTION_MODEL_LOADS}, kCutShort);
    }
    Judge(v1::ASSUMPTION_MODEL_LOADS, second.Calls(kBulky),
          second.Calls(kBulky) ? "it loaded the tool and called it"
                               : "it did not call what it loaded");
  }

  void TryCache(const std::string& nonce) {
    constexpr v1::Assumption kBreakpoint = v1::ASSUMPTION_BREAKPOINT_READ_BACK;
    constexpr v1::Assumption kPing = v1::ASSUMPTION_PING_READ_BACK;
    if (!TakesClaudesFields(route_)) return Skip({kBreakpoint, kPing}, "only for Claude");
    Probe probe = Ask(kHello, {});
    probe.Cache(nonce + " " + Filler(kCachedWords));
    const auto read_back = [](const Outcome& outcome) {
      return outcome.tokens().cache_read > outcome.prompt() * 9 / 10;
    };
    const auto evidence = [](const Outcome& outcome) {
      return fmt::format("{} of {} tokens read", outcome.tokens().cache_read, outcome.prompt());
    };
    if (!Answered(kBreakpoint, Post(probe.Body()))) return Skip({kPing}, "nothing was cached");
    const Outcome again = Post(probe.Body());
    if (Measured(kBreakpoint, again, again)) Judge(kBreakpoint, read_back(again), evidence(again));
    if (!read_back(again)) return Skip({kPing}, "nothing was cached");
    if (route_.api != Api::kMessages) return Skip({kPing}, "this API has no ping");
    const Outcome ping = Post(probe.Set("max_tokens", 0).Body());
    if (!Answered(kPing, ping)) return;
    Judge(kPing, read_back(ping) && ping.tokens().output == 0,
          fmt::format("{}, {} of output", evidence(ping), ping.tokens().output));
  }

  void TryUsage(Probe whole, const Outcome& plain) {
    const Outcome streamed = Post(whole.Stream().Body(), true);
    if (!Answered(v1::ASSUMPTION_USAGE_AS_METERED, streamed)) return;
    const int64_t output = streamed.tokens().output;
    const bool held = plain.prompt() > 0 && Near(plain.prompt(), streamed.prompt()) &&
                      Near(plain.prompt(), counted_.value_or(plain.prompt())) && output > 0;
    Judge(v1::ASSUMPTION_USAGE_AS_METERED, held,
          fmt::format("prompt of {} whole, {} streamed{}; {} of output", plain.prompt(),
                      streamed.prompt(), counted_ ? fmt::format(", {} counted", *counted_) : "",
                      output));
  }

  const Route& route_;
  const std::string& host_;
  const Send& send_;
  Findings findings_;
  // The first request without its bulky tool, and the provider's count of it with that tool.
  Outcome pruned_;
  std::optional<int64_t> counted_;
};

}  // namespace

pricing::Tokens MostTokens(const Route& route) {
  if (!TakesClaudesFields(route)) return {.input = 40'000, .output = 7'500};
  return {.input = 38'000, .cache_read = 8'000, .short_write = 10'000, .output = 7'500};
}

absl::StatusOr<Findings> RunTrials(const Route& route, const std::string& host,
                                   const std::string& nonce, const Send& send) {
  return Trials(route, host, send).Run(nonce);
}

}  // namespace secateur::verify
