#include "cli/context/local_api.h"
#include "cli/framework/command.h"
#include "cli/money/activity.h"
#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/protos/protojson.h"
#include "secateur/v1/agent_state.pb.h"

namespace secateur::cli {
namespace {

std::string DescribeServer(const v1::AgentState& state) {
  if (!state.has_link()) return "none; this agent runs alone";
  const v1::AgentState::Link& link = state.link();
  if (link.connected()) return fmt::format("{}, as {}", link.server(), link.host_name());
  return fmt::format("{}, away with {} waiting: {}", link.server(),
                     Counted(link.backlog(), "report"), link.error());
}

std::string DescribeLists(const v1::AgentState& state) {
  std::vector<std::string> lists;
  for (const v1::ToolList& list : state.lists()) {
    lists.push_back(list.name() + (list.revision() > 0 ? fmt::format("@{}", list.revision()) : "") +
                    (list.mode() == v1::MODE_OBSERVE ? " (observed)" : ""));
  }
  return lists.empty() ? "none" : Join(lists);
}

std::string DescribeState(const v1::AgentState& state, const std::string& since) {
  Table table({{""}, {""}});
  table.AddRow({"Proxy:", fmt::format("{}, since {}", state.proxy_url(), since)});
  table.AddRow({"Server:", DescribeServer(state)});
  table.AddRow({"Lists:", DescribeLists(state)});
  if (state.halt() != v1::HALT_UNSPECIFIED) {
    table.AddRow({"Halted:", fmt::format("{} ({})",
                                         state.halt() == v1::HALT_STRICT ? "no request is changed"
                                                                         : "no list cuts anything",
                                         state.halted_by())});
  }
  table.AddRow({"Bound:", Counted(state.bound_conversations(), "conversation") +
                              " would lose earlier reasoning without this agent"});
  if (!state.config_error().empty()) table.AddRow({"Refused:", state.config_error()});
  return table.Text();
}

absl::Status Status(bool json, const LocalApi& api) {
  ASSIGN_OR_RETURN(auto metrics, api.Call<v1::PipelineMetrics>("/v1/pipeline"));
  ASSIGN_OR_RETURN(const auto state, api.Call<v1::AgentState>("/v1/state"));
  if (json) {
    // The two objects as one.
    std::string both = ToJson(metrics);
    both.back() = ',';
    fmt::print("{}{}\n", both, ToJson(state).substr(1));
  } else {
    fmt::print("{}\n{}", DescribeState(state, metrics.since()), DescribeMetrics(metrics));
  }
  return absl::OkStatus();
}

void DefineStatus(Command command) {
  auto& json = command.State<bool>();
  command.Flag("--json", json, "Print JSON");
  const LocalApi& api = LocalApi::Of(command);
  command.OnRun([&] { return Status(json, api); });
}

const Registration kStatus("status",
                           "Show the state of this host's agent, and its figures since it started",
                           DefineStatus);

}  // namespace
}  // namespace secateur::cli
