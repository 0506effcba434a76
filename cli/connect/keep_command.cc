#include <absl/time/clock.h>

#include "agent/runtime/keeps.h"
#include "cli/connect/place.h"
#include "cli/connect/trust.h"
#include "cli/context/context.h"
#include "cli/context/local_api.h"
#include "common/base/text.h"
#include "common/http/message/url.h"
#include "common/ledger/times.h"
#include "common/rules/overrides.h"

namespace secateur::cli {
namespace {

struct Flags {
  std::string tool;
  std::string span;
  bool undo = false;
  bool json = false;
};

absl::StatusOr<absl::Duration> SpanOf(const Flags& flags) {
  if (flags.undo) return absl::ZeroDuration();
  if (flags.span.empty()) return absl::InfiniteDuration();
  absl::StatusOr<absl::Duration> span = ledger::ParseSpan(flags.span);
  RETURN_IF_ERROR(Within("--for", span.status()));
  return span;
}

// For the agent that `run` starts, or any other of this user's that is not running.
absl::StatusOr<v1::AgentState> KeepOnDisk(const Flags& flags, absl::Duration span) {
  const connect::AsOwnerOf owner(connect::Place::Here().Home());
  const std::string folder = DefaultAgentFolder();
  if (!flags.tool.empty()) RETURN_IF_ERROR(agent::SetKeep(folder, flags.tool, span, absl::Now()));
  v1::AgentState state;
  for (const v1::Keep& keep : agent::ReadKeeps(folder, absl::Now())) *state.add_keeps() = keep;
  return state;
}

absl::StatusOr<v1::AgentState> Keep(const Flags& flags, const LocalApi& api) {
  ASSIGN_OR_RETURN(const absl::Duration span, SpanOf(flags));
  absl::StatusOr<v1::AgentState> state =
      flags.tool.empty()
          ? api.Call<v1::AgentState>("/v1/state")
          : api.Call<v1::AgentState>(
                fmt::format("/v1/keep?tool={}&for={}&undo={}", http::PercentEncode(flags.tool),
                            http::PercentEncode(flags.span), flags.undo ? "1" : ""),
                "POST");
  const bool is_down = absl::IsUnavailable(state.status()) && !api.named() &&
                       connect::Exists(DefaultAgentFolder() + "/agent.db");
  return is_down ? KeepOnDisk(flags, span) : state;
}

void PrintKeeps(const Flags& flags, const v1::AgentState& state) {
  if (flags.undo) {
    fmt::print("{} is no longer kept: new conversations follow the lists again.\n",
               Printable(flags.tool));
    return;
  }
  if (state.keeps().empty()) fmt::print("This host keeps no tools.\n");
  for (const v1::Keep& keep : state.keeps()) {
    if (!flags.tool.empty() && keep.tool() != flags.tool) continue;
    fmt::print("This host keeps {}.\n", Printable(rules::KeepText(keep)));
  }
  if (flags.tool.empty()) return;
  fmt::print("Start a new conversation: a running one stays as it began.{}\n",
             state.has_link() ? " The fleet's operators can see this." : "");
}

absl::Status Run(const Flags& flags, const LocalApi& api) {
  if (flags.undo && !flags.span.empty()) return Invalid("give --for or --undo, not both");
  if (flags.tool.empty() && (flags.undo || !flags.span.empty())) return Invalid("name the tool");
  ASSIGN_OR_RETURN(const v1::AgentState state, Keep(flags, api));
  if (!flags.json) {
    PrintKeeps(flags, state);
    return absl::OkStatus();
  }
  v1::HostOverrides shown;
  *shown.mutable_keeps() = state.keeps();
  fmt::print("{}\n", ToJson(shown));
  return absl::OkStatus();
}

void Define(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("TOOL", flags.tool,
               "A tool's name, or a glob. Leave it out to see what this host keeps");
  command.Flag("--for", flags.span, "For how long, such as 12h or 7d (default: until --undo)")
      .ValueName("SPAN");
  command.Flag("--undo", flags.undo, "Stop keeping the tool");
  command.Flag("--json", flags.json, "Print JSON");
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur keep Workflow --for 7d");
  command.OnRun([&] { return Run(flags, api); });
}

const Registration kKeep(
    "keep",
    "Get a tool back on this host, whatever the lists say\n"
    "Needs no token. It applies to new conversations, and the fleet's operators can see it.",
    Define);

}  // namespace
}  // namespace secateur::cli
