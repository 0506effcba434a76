#include <absl/time/clock.h>

#include "cli/context/operator.h"
#include "cli/hosts/label_file.h"
#include "cli/output/figures.h"
#include "cli/output/table.h"
#include "common/base/text.h"
#include "common/protos/schema.h"
#include "common/rules/overrides.h"
#include "common/rules/selector.h"
#include "common/system/files.h"

namespace secateur::cli {
namespace {

constexpr int kNamesShown = 10;

std::string OrDash(const std::string& text) { return text.empty() ? "-" : text; }

std::string Some(const google::protobuf::RepeatedPtrField<std::string>& names) {
  std::vector<std::string> shown(names.begin(),
                                 names.begin() + std::min(names.size(), kNamesShown));
  if (names.size() > kNamesShown) shown.emplace_back("...");
  return Printable(Join(shown));
}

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

struct LabelFlags {
  std::string host;
  std::vector<std::string> words;
  std::string file;
  bool skip_unknown = false;
};

absl::StatusOr<v1::LabelHostsRequest> LabelRequest(const LabelFlags& flags) {
  if (flags.file.empty() ? flags.words.empty() : !flags.host.empty()) {
    return Invalid("give either a host and its labels, or --from FILE.csv");
  }
  if (!flags.file.empty()) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(flags.file));
    return ParseLabelFile(text, flags.file);
  }
  v1::LabelHostsRequest request;
  v1::LabelAssignment& assignment = *request.add_assignments();
  assignment.set_host(flags.host);
  for (const std::string& word : flags.words) {
    if (word.ends_with('-') && word.find('=') == std::string::npos) {
      (*assignment.mutable_labels())[word.substr(0, word.size() - 1)] = "";
      continue;
    }
    ASSIGN_OR_RETURN(const Labels labels, ParseLabels({&word, 1}));
    for (const auto& [key, value] : labels) (*assignment.mutable_labels())[key] = value;
  }
  return request;
}

void DefineLabel(Command command, Operator& server) {
  auto& flags = command.State<LabelFlags>();
  command.Flag("HOST", flags.host, "Its name or id").ValueName("");
  command.Flag("LABELS", flags.words, "KEY=VALUE sets a label, and KEY- takes yours away")
      .ValueName("");
  command.Flag("--from", flags.file, "A CSV file with a `host` column and one for each label")
      .ValueName("FILE");
  command.Flag("--skip-unknown", flags.skip_unknown, "Pass over hosts that have not joined");
  server.Declare(command);
  command.Example("secateur agents label build-7 team=payments ring-");
  command.OnRun([&]() -> absl::Status {
    ASSIGN_OR_RETURN(v1::LabelHostsRequest request, LabelRequest(flags));
    request.set_skip_unknown(flags.skip_unknown);
    absl::Status status =
        server.Ask<v1::LabelHostsResponse>(request, [](const v1::LabelHostsResponse& response) {
          fmt::print("Changed the labels of {}.\n", Counted(response.changed(), "host"));
          if (response.unknown().empty()) return;
          fmt::print("Passed over {}: {}\n", Counted(response.unknown_size(), "unknown host"),
                     Some(response.unknown()));
        });
    if (!absl::IsNotFound(status) || flags.file.empty()) return status;
    return Invalid("{}: {}. Nothing was changed; --skip-unknown labels the others", flags.file,
                   Message(status));
  });
}

void PrintRevocation(const v1::RevokeHostResponse& response) {
  fmt::print("Revoked host {}.\n", response.name());
  if (!response.revoked_token().empty()) {
    fmt::print(
        "Revoked its join token {} too, since the host could come back on it. Other hosts stay; "
        "new ones need another from `secateur tokens create`.\n",
        response.revoked_token());
  }
  if (!response.clones().empty()) {
    fmt::print("Not revoked: {} from the same disk image ({}).\n",
               Counted(response.clones_size(), "host"), Some(response.clones()));
  }
}

void DefineRevoke(Command command, Operator& server) {
  auto& request = command.State<v1::RevokeHostRequest>();
  auto& keep_token = command.State<bool>();
  command.Flag("HOST", *request.mutable_host(), "Its name or id").Required().ValueName("");
  command.Flag("--keep-token", keep_token, "Leave its join token open to hosts of other names");
  server.Declare(command);
  command.OnRun([&] {
    request.set_keep_token(keep_token);
    return server.Ask<v1::RevokeHostResponse>(request, PrintRevocation);
  });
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
  DefineLabel(command.Subcommand("label", "Label one host, or many from a file"), server);
  DefineRevoke(command.Subcommand("revoke", "Shut a host out, at once and for good"), server);
}

const Registration kAgents("agents", "Show, label and revoke the fleet's hosts", Define);

}  // namespace
}  // namespace secateur::cli
