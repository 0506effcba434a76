#include <absl/time/clock.h>

#include "cli/context/operator.h"
#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"
#include "common/protos/schema.h"
#include "common/rules/overrides.h"
#include "common/rules/selector.h"
#include "secateur/v1/admin_hosts.pb.h"

namespace secateur::cli {
namespace {

std::string OrDash(const std::string& text) { return text.empty() ? "-" : text; }

std::string StateOf(const v1::Host& host) {
  return Lowercase(v1::HostState_Name(host.state()).substr(std::string_view("HOST_STATE_").size()));
}

std::string LastSeen(const v1::Host& host) {
  const absl::Duration ago = absl::Now() - rpc::ToTime(host.last_seen_time());
  return RoughDuration(std::max(ago, absl::ZeroDuration())) + " ago";
}

void PrintHosts(const v1::ListHostsResponse& response) {
  if (response.hosts().empty()) {
    fmt::print("No host matches. A new one joins with a token from `secateur tokens create`.\n");
    return;
  }
  Table table({{"HOST"},
               {"STATE"},
               {"LABELS"},
               {"VERSION"},
               {"LAST SEEN"},
               {"WANTED"},
               {"RUNNING"},
               {"BACKLOG", Table::kNumber},
               {"BOUND", Table::kNumber},
               {"OVERRIDES"},
               {"ERROR"}});
  int64_t connected = 0;
  int64_t drifted = 0;
  int64_t clones = 0;
  for (const v1::Host& host : response.hosts()) {
    table.AddRow({host.name(), StateOf(host),
                  OrDash(FormatLabels({host.labels().begin(), host.labels().end()})),
                  OrDash(host.agent_version()), LastSeen(host), host.wanted_config(),
                  OrDash(host.running_config()), Thousands(host.backlog()),
                  Thousands(host.bound_conversations()),
                  OrDash(rules::OverridesSummary(host.overrides())), host.error()});
    connected += host.state() == v1::HOST_STATE_CONNECTED ? 1 : 0;
    drifted += host.wanted_config() != host.running_config() ? 1 : 0;
    clones += host.cloned_from().empty() ? 0 : 1;
  }
  fmt::print("{}\n{}: {} connected, {} not on the wanted config{}.\n", table.Text(),
             Counted(response.hosts_size(), "host"), Thousands(connected), Thousands(drifted),
             clones > 0 ? fmt::format(", {} cloned from another", Thousands(clones)) : "");
}

void PrintHost(const v1::GetHostResponse& response) {
  const v1::Host& host = response.host();
  Table facts({{""}, {""}});
  facts.AddRow({"host", fmt::format("{} ({})", host.name(), host.id())});
  facts.AddRow({"state", StateOf(host) + ", last seen " + LastSeen(host)});
  facts.AddRow({"joined", LocalTime(host.enroll_time()) + " with token " + host.token()});
  if (!host.cloned_from().empty()) facts.AddRow({"cloned from", host.cloned_from()});
  facts.AddRow({"version", OrDash(host.agent_version())});
  facts.AddRow({"config", fmt::format("running {}, wanted {}", OrDash(host.running_config()),
                                      host.wanted_config())});
  facts.AddRow({"backlog", Thousands(host.backlog())});
  facts.AddRow({"bound", Counted(host.bound_conversations(), "conversation")});
  for (const auto& [action, detail] : rules::OverrideChanges({}, host.overrides())) {
    facts.AddRow({std::string(action.substr(action.find('.') + 1)), detail});
  }
  if (!host.error().empty()) facts.AddRow({"error", host.error()});
  for (const auto& [key, value] : Labels(host.labels().begin(), host.labels().end())) {
    facts.AddRow({"label", fmt::format("{}={} (from the {})", key, value,
                                       response.label_sources().at(key))});
  }
  Table lists({{"LIST"}, {"REVISION", Table::kNumber}, {"HERE"}, {"WHY"}});
  for (const v1::ListVerdict& list : response.lists()) {
    lists.AddRow({list.name(), std::to_string(list.revision()),
                  !list.applies()   ? "no"
                  : list.observed() ? "observed"
                                    : "enforced",
                  list.reason()});
  }
  fmt::print("{}\n{}", facts.Text(),
             response.lists().empty() ? "The fleet has no list.\n" : lists.Text());
}

void DefineShow(Command command, Operator& server) {
  auto& request = command.State<v1::GetHostRequest>();
  command.Flag("HOST", *request.mutable_host(), "Its name or id").Required().ValueName("");
  server.Declare(command);
  command.OnRun([&] { return server.Ask<v1::GetHostResponse>(request, PrintHost); });
}

void Define(Command command) {
  auto& request = command.State<v1::ListHostsRequest>();
  auto& all = command.State<bool>();
  command.Flag("--hosts", *request.mutable_hosts(), "Only these, such as team=payments")
      .ValueName("SELECTOR");
  command.Flag("--only", *request.mutable_only(), "Only hosts in this condition")
      .OneOf({"connected", "away", "drifted", "errors", "overrides"});
  command.Flag("--all", all, "Also hosts that are long gone or revoked");
  Operator& server = Operator::Of(command);
  command.OnRun([&] {
    request.set_all(all);
    return server.AskAll<v1::ListHostsResponse>(request, PrintHosts);
  });
  DefineShow(command.Subcommand("show", "Explain which lists a host gets, and why"), server);
}

const Registration kAgents("agents", "Show, label and revoke the fleet's hosts", Define);

}  // namespace
}  // namespace secateur::cli
