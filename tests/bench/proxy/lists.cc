// What large configurations cost: many lists, and many globs over many tools.
#include <random>
#include <set>

#include <fmt/ranges.h>

#include "tests/bench/proxy/parts.h"
#include "tests/bench/proxy/runner.h"

namespace secateur::bench {
namespace {

// The limits of a fleet, and of one field of a list.
constexpr int kLists = 1000;
constexpr int kGlobs = 10'000;
constexpr int kTools = 4000;

// Names as MCP servers give them, from so few words that they share many parts.
class Namer {
 public:
  explicit Namer(uint64_t seed) : random_(seed) {}

  std::string Tool() { return fmt::format("mcp__{}__{}_{}", Server(), Verb(), Noun()); }

  std::string Glob() {
    switch (random_() % 5) {
      case 0:
        return fmt::format("mcp__{}__*", Server());
      case 1:
        return fmt::format("mcp__{}__{}_*", Server(), Verb());
      case 2:
        return fmt::format("*__{}_{}", Verb(), Noun());
      case 3:
        return fmt::format("mcp__*__{}_{}?", Verb(), Noun());
      default:
        return fmt::format("*{}*{}*", Server(), Verb());
    }
  }

 private:
  std::string_view OneOf(std::initializer_list<std::string_view> words) {
    return words.begin()[random_() % words.size()];
  }
  std::string Server() {
    const std::string_view kind =
        OneOf({"github", "jira", "billing", "warehouse", "wiki", "deploy"});
    return fmt::format("{}{}", kind, random_() % 5000);
  }
  std::string_view Verb() { return OneOf({"get", "list", "create", "update", "delete", "search"}); }
  std::string Noun() {
    const std::string_view kind =
        OneOf({"issue", "comment", "invoice", "table", "page", "release"});
    return fmt::format("{}{}", kind, random_() % 2000);
  }

  std::mt19937_64 random_;
};

// Each list is for every host and client, and every fourth is only observed.
std::string Fleet(int lists, Namer& namer) {
  std::string yaml = "lists:\n";
  for (int i = 0; i < lists; ++i) {
    yaml +=
        fmt::format("- {{name: team-{}, mode: {}, remove: ['{}', '{}', '{}']}}\n", i,
                    i % 4 == 3 ? "observe" : "enforce", namer.Tool(), namer.Tool(), namer.Glob());
  }
  return yaml;
}

std::string BodyWithNewTools(Namer& namer) {
  std::vector<std::string> tools;
  tools.reserve(kTools);
  for (int i = 0; i < kTools; ++i) {
    tools.push_back(fmt::format(
        R"({{"name":"{0}","description":"Runs {0} for the signed-in user, and returns its result )"
        R"(as JSON. Results come in pages: pass the cursor of one to get the next.",)"
        R"("input_schema":{{"type":"object","properties":{{"id":{{"type":"string","description":)"
        R"("What to act on"}},"cursor":{{"type":"string"}},"limit":{{"type":"integer"}}}},)"
        R"("required":["id"]}}}})",
        namer.Tool()));
  }
  return fmt::format(R"({{"model":"claude-opus-5","max_tokens":1024,"stream":true,"tools":[{}],)"
                     R"("messages":[{{"role":"user","content":"Go."}}]}})",
                     fmt::join(tools, ","));
}

}  // namespace

void CompareListCounts(const Settings& settings) {
  fmt::print(
      "\nA host with {} lists beside a host with one (Messages, plain text, microseconds)\n\n"
      "| Body | CPU | With one | Ratio |\n|---|---|---|---|\n",
      kLists);
  Namer namer(settings.seed);
  Stage crowded(Tls::kNone);
  Stage bare(Tls::kNone);
  // An agent's own file is a list too.
  crowded.Apply(Fleet(kLists - 1, namer));
  const Contender many = crowded.StartAgent();
  const Contender one = bare.StartAgent();
  WarmUp(one);
  int64_t sent = WarmUp(many);
  for (const size_t size : settings.body_bytes) {
    const Workload workload = settings.WorkloadOf(Apis()[0], size);
    Runner with_many(crowded, many.target, &many, workload);
    Runner with_one(bare, one.target, &one, workload);
    // Long enough for each to store and report its figures, which it does by the clock.
    Race({&with_many, &with_one}, settings.rounds, 4 * RequestsInARound(size));
    VerifyPruned(with_many);
    sent += with_many.sent;
    fmt::print("| {} | {:.0f} | {:.0f} | {} |\n", with_many.BodyCell(), Mean(with_many.cpu),
               Mean(with_one.cpu), Ratio(with_many.cpu, with_one.cpu));
  }
  VerifyLedger(many, sent);
  VerifyLedger(one, sent);
}

void MeasureNewToolSets(const Settings& settings) {
  fmt::print(
      "\nA new set of {} tools under {} globs (Messages, plain text, milliseconds)\n\n"
      "| Body | Cut | First request | The same tools again |\n|---|---|---|---|\n",
      kTools, kGlobs);
  Namer namer(settings.seed);
  std::set<std::string> globs;
  while (globs.size() < kGlobs) globs.insert(namer.Glob());
  Stage stage(Tls::kNone);
  stage.Apply(fmt::format("lists:\n- {{name: globs, remove: ['{}']}}\n", fmt::join(globs, "', '")));
  const Contender agent = stage.StartAgent();
  const int64_t sent = WarmUp(agent);

  Caller caller(agent.target);
  Workload answers(Apis()[0], 50'000, settings.seed);
  Samples first;
  Samples again;
  uint64_t bytes = 0;
  const uint64_t received_before = stage.received_bytes();
  for (int round = 0; round < settings.rounds; ++round) {
    const std::string body = BodyWithNewTools(namer);
    Call call = answers.Next();
    call.body = {body};
    call.body_bytes = body.size();
    for (Samples* times : {&first, &again}) {
      times->push_back(caller.RoundTrip(call) / 1000);
      bytes += body.size();
      // Also waits until the agent has counted the tools' tokens, which no request waits for.
      VerifyLedger(agent, sent + std::ssize(first) + std::ssize(again));
    }
  }
  const uint64_t received = stage.received_bytes() - received_before;
  if (received >= bytes) throw std::runtime_error("the globs removed no tool");
  fmt::print("| {} KB | {}% | {:.1f} ({:.1f}-{:.1f}) | {:.1f} |\n", bytes / first.size() / 2000,
             100 - 100 * received / bytes, Median(first), Quantile(first, 0), Quantile(first, 1),
             Median(again));
}

}  // namespace secateur::bench
