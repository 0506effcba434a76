#include <algorithm>

#include "cli/connect/client.h"
#include "cli/connect/why.h"
#include "cli/context/local_api.h"
#include "common/base/text.h"
#include "common/rules/lists.h"

namespace secateur::cli {
namespace {

struct Flags {
  std::string tool;
  std::string client;
  bool json = false;
};

absl::Status Run(const Flags& flags, const LocalApi& api) {
  ASSIGN_OR_RETURN(const v1::AgentState state, api.Call<v1::AgentState>("/v1/state"));
  ASSIGN_OR_RETURN(const std::string manifests, api.Fetch("/v1/manifests"));
  ASSIGN_OR_RETURN(const auto offered, connect::ReadOffered(manifests));
  rules::Scope scope;
  if (const auto known = connect::FindClient(flags.client); known.ok()) {
    scope.client = (*known)->name;
  } else if (std::ranges::count(rules::ClientNames(), flags.client) > 0) {
    scope.client = flags.client;
  } else if (!flags.client.empty()) {
    return Invalid("--client is one of {}", Join(rules::ClientNames()));
  }
  const connect::Explanation explanation = connect::Explain(flags.tool, state, offered, scope);
  fmt::print("{}", flags.json ? AsJson(explanation) + "\n" : AsText(explanation, state));
  return absl::OkStatus();
}

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("TOOL", flags.tool, "The tool's name, as its client spells it").Required();
  command.Flag("--client", flags.client, "Only for this client").ValueName("NAME");
  command.Flag("--json", flags.json, "Print JSON");
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur why Workflow");
  command.OnRun([&] { return Run(flags, api); });
}

const Registration kWhy("why", "Explain why a tool is missing, and how to get it back", Define);

}  // namespace
}  // namespace secateur::cli
