#include <algorithm>
#include <iostream>

#include <absl/time/clock.h>

#include "agent/hostfile/host_file.h"
#include "agent/runtime/sources.h"
#include "agent/runtime/verifications.h"
#include "cli/context/context.h"
#include "cli/context/local_api.h"
#include "cli/framework/command.h"
#include "cli/output/figures.h"
#include "cli/verify/sender.h"
#include "cli/verify/text.h"
#include "cli/verify/trials.h"
#include "common/base/text.h"
#include "common/ledger/times.h"
#include "common/pki/secrets.h"
#include "common/pricing/catalog.h"
#include "common/system/files.h"
#include "secateur/v1/agent_state.pb.h"

namespace secateur::cli {
namespace {

constexpr int kFailedExitCode = 3;
constexpr int64_t kMostMicros = 1'000'000;

struct Flags {
  std::string model;
  std::string upstream;
  std::string dialect;
  std::string region;
  std::string project;
  bool yes = false;
  bool forget = false;
  bool json = false;
};

// An upstream of this host's agent.
struct Target {
  std::string name;
  http::Url url;
  std::string data_folder;
};

// A running agent knows its upstreams and its folder. Otherwise it is the one that `run` starts.
absl::StatusOr<Target> FindTarget(const std::string& name, const LocalApi& api) {
  Target target{.name = name, .data_folder = DefaultAgentFolder()};
  agent::Sources sources;
  const absl::StatusOr<v1::AgentState> state = api.Call<v1::AgentState>("/v1/state");
  if (state.ok()) {
    target.data_folder = state->data_folder();
    for (const auto& upstream : state->upstreams()) {
      sources.upstream_flags.push_back(upstream.name() + "=" + upstream.url());
    }
  } else if (api.named() || !absl::IsUnavailable(state.status())) {
    return state.status();
  } else {
    const std::string file = target.data_folder + "/config.yaml";
    ASSIGN_OR_RETURN(sources.file, agent::ParseHostFile(ReadFile(file).value_or(""), file));
  }
  ASSIGN_OR_RETURN(const agent::Upstreams upstreams, agent::UpstreamsOf(sources));
  std::vector<std::string> names;
  for (const auto& [known, url] : upstreams) names.push_back(known);
  if (!upstreams.contains(name)) {
    return Invalid("the agent has no upstream {}; it has {}", Printable(name), Join(names));
  }
  target.url = upstreams.at(name);
  return target;
}

absl::StatusOr<verify::Route> RouteTo(const Flags& flags, const Target& target) {
  verify::Route route =
      verify::ChooseRoute(Lowercase(flags.dialect), flags.model, target.name, target.url);
  if (!flags.region.empty()) route.region = flags.region;
  route.project = flags.project;
  if (route.cloud == verify::Cloud::kVertex && route.project.empty()) {
    return Invalid("give --project, the Google Cloud project that Vertex bills");
  }
  return route;
}

// At list price; nothing if the model has none.
std::optional<int64_t> CostOf(const std::vector<pricing::Usage>& usage, const Target& target,
                              const std::string& model) {
  pricing::Catalog catalog;
  pricing::Picos sum = 0;
  for (const pricing::Usage& one : usage) {
    const auto charge = catalog.Price({target.url.address.host, model, model}, one);
    if (!charge) return std::nullopt;
    sum += charge->picos;
  }
  return static_cast<int64_t>(sum / pricing::kMillion);
}

absl::Status Confirm(const Flags& flags, const verify::Route& route, const Target& target) {
  const pricing::Tokens most = verify::MostTokens(route);
  const std::optional<int64_t> cost = CostOf({{.passes = {{.tokens = most}}}}, target, flags.model);
  if (cost.value_or(0) >= kMostMicros) {
    return Invalid("that could cost {} with {}; choose a cheaper model", Dollars(*cost),
                   flags.model);
  }
  fmt::print(
      stderr,
      "This sends about 20 requests for {} to {} with your key: at most {} tokens in and {} "
      "out, {}.\n",
      Printable(flags.model), target.url.ToString(), Thousands(most.Prompt()),
      Thousands(most.output),
      cost ? fmt::format("or {} at list price", Dollars(*cost)) : "at a price that is not known");
  if (flags.yes) return absl::OkStatus();
  fmt::print(stderr, "Go on? [y/N] ");
  std::string answer;
  std::getline(std::cin, answer);
  answer = Lowercase(Trim(answer));
  if (answer == "y" || answer == "yes") return absl::OkStatus();
  return absl::CancelledError("nothing was sent; --yes answers for a script");
}

absl::StatusOr<verify::Findings> Try(const verify::Route& route, const Target& target,
                                     verify::Sender& sender) {
  absl::StatusOr<verify::Findings> findings = verify::RunTrials(
      route, target.url.address.host, pki::RandomHex(8),
      [&](std::string_view path, const std::string& body) { return sender.Post(path, body); });
  if (findings.ok()) return findings;
  return absl::UnavailableError(
      fmt::format("{} ({})", Message(findings.status()), sender.last_failure()));
}

// Returns whether nothing failed.
absl::StatusOr<bool> Verify(const Flags& flags, const LocalApi& local) {
  const std::string usual(
      verify::ChooseRoute(Lowercase(flags.dialect), flags.model, "").UsualUpstream());
  ASSIGN_OR_RETURN(const Target target,
                   FindTarget(flags.upstream.empty() ? usual : flags.upstream, local));
  RETURN_IF_ERROR(MakePrivateFolder(target.data_folder));
  if (flags.forget) {
    RETURN_IF_ERROR(agent::ForgetVerifications(target.data_folder, target.name));
    fmt::print("The agent has forgotten what was found about {}.\n", target.name);
    return true;
  }
  if (flags.model.empty()) return Invalid("name the model, such as claude-opus-5-6");
  ASSIGN_OR_RETURN(const verify::Route route, RouteTo(flags, target));
  ASSIGN_OR_RETURN(verify::Sender sender, verify::Sender::Create(route, target.url));
  RETURN_IF_ERROR(Confirm(flags, route, target));
  ASSIGN_OR_RETURN(verify::Findings findings, Try(route, target, sender));
  v1::Verification& run = findings.run;
  run.set_upstream(target.name);
  run.set_url(target.url.ToString());
  run.set_time(ledger::FormatInstant(absl::Now()));
  run.set_cost_micros(CostOf(findings.usage, target, flags.model).value_or(0));
  const v1::Verification shown = verify::ForPublic(run);
  fmt::print("{}", flags.json ? ToJson(shown) + "\n" : verify::Describe(shown));
  RETURN_IF_ERROR(Within("the agent was not told; run this as the agent's user",
                         agent::AddVerification(target.data_folder, run)));
  return std::ranges::count(run.trials(), v1::TRIAL_RESULT_FAILED, &v1::Trial::result) == 0;
}

void DefineVerify(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("MODEL", flags.model,
               "Its key is in the vendor's usual variable, such as ANTHROPIC_API_KEY");
  command.Flag("--upstream", flags.upstream, "One of the agent's (default: the model's vendor)")
      .ValueName("NAME");
  command
      .Flag("--dialect", flags.dialect,
            "anthropic, responses, chat, gemini, bedrock, converse or vertex (default: by the "
            "upstream and the model)")
      .OneOf({"anthropic", "responses", "chat", "gemini", "bedrock", "converse", "vertex"})
      .ValueName("API");
  command.Flag("--region", flags.region, "Bedrock's or Vertex's, if the upstream's URL has none");
  command.Flag("--project", flags.project, "The Google Cloud project, for Vertex");
  command.Flag("--yes", flags.yes, "Do not ask before spending");
  command.Flag("--forget", flags.forget, "Drop what earlier runs found about the upstream");
  command.Flag("--json", flags.json, "Print JSON");
  const LocalApi& api = LocalApi::Of(command);
  command.Example(
      "secateur verify claude-opus-5-6 --upstream gateway    # exit code 3 if a trial fails");
  command.OnRun([&, command]() -> absl::Status {
    ASSIGN_OR_RETURN(const bool passed, Verify(flags, api));
    if (!passed) command.SetExitCode(kFailedExitCode);
    return absl::OkStatus();
  });
}

const Registration kVerify(
    "verify",
    "Test secateur against your real provider, for under $1\n"
    "Says what it will cost and asks first. Then it tries each assumption that the agent makes "
    "about the provider, and the agent stops using any feature whose test fails.",
    DefineVerify);

}  // namespace
}  // namespace secateur::cli
