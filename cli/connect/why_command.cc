#include "cli/connect/why.h"
#include "cli/context/local_api.h"

namespace secateur::cli {
namespace {

struct Flags {
  std::string tool;
  bool json = false;
};

absl::Status Run(const Flags& flags, const LocalApi& api) {
  ASSIGN_OR_RETURN(const v1::AgentState state, api.Call<v1::AgentState>("/v1/state"));
  ASSIGN_OR_RETURN(const std::string manifests, api.Fetch("/v1/manifests"));
  ASSIGN_OR_RETURN(const auto offered, connect::ReadOffered(manifests));
  const connect::Explanation explanation = connect::Explain(flags.tool, state, offered);
  fmt::print("{}", flags.json ? AsJson(explanation) + "\n" : AsText(explanation, state));
  return absl::OkStatus();
}

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("TOOL", flags.tool, "The tool's name, as its client spells it").Required();
  command.Flag("--json", flags.json, "Print JSON");
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur why Workflow");
  command.OnRun([&] { return Run(flags, api); });
}

const Registration kWhy("why", "Say which list removes a tool, and how to get it back", Define);

}  // namespace
}  // namespace secateur::cli
