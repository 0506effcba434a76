#include <algorithm>

#include "cli/context/operator.h"
#include "cli/hosts/label_file.h"
#include "cli/hosts/names.h"
#include "cli/output/table.h"
#include "common/base/numbers.h"
#include "common/base/text.h"
#include "common/rules/selector.h"
#include "common/system/files.h"

namespace secateur::cli {
namespace {

struct Flags {
  std::string host;
  std::vector<std::string> words;
  std::string file;
  std::string host_column;
  bool skip_unknown = false;
};

// Which of the file's hosts the server does not know. Assignments with no labels change nothing.
absl::StatusOr<v1::LabelHostsResponse> LookUp(const LabelFile& file, const Context& context) {
  v1::LabelHostsRequest request = file.request;
  request.set_skip_unknown(true);
  for (v1::LabelAssignment& each : *request.mutable_assignments()) each.clear_labels();
  if (!file.guessed_column.empty()) request.add_assignments()->set_host(file.guessed_column);
  return context.Call<v1::LabelHostsResponse>(request);
}

absl::Status CheckGuess(const LabelFile& file, const v1::LabelHostsResponse& looked_up) {
  const std::string heading = Printable(file.guessed_column);
  if (std::count(looked_up.unknown().begin(), looked_up.unknown().end(), file.guessed_column) ==
      0) {
    return Invalid("the first line must name the columns, such as `host,team`, but {} is a host",
                   heading);
  }
  if (looked_up.unknown_size() <= file.request.assignments_size()) return absl::OkStatus();
  return Invalid(
      "no column is named `host`, and the first, `{}`, names no host that has joined; "
      "give the hosts' heading with --host-column",
      heading);
}

absl::StatusOr<v1::LabelHostsRequest> FromFile(const Flags& flags, const Context& context) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(flags.file));
  ASSIGN_OR_RETURN(LabelFile file, ParseLabelFile(text, flags.file, flags.host_column));
  if (file.errors.empty() && file.guessed_column.empty()) return std::move(file.request);
  // The server's objections are asked for too, so that one run shows all.
  const absl::StatusOr<v1::LabelHostsResponse> looked_up = LookUp(file, context);
  absl::Status status = looked_up.status();
  if (status.ok() && !file.guessed_column.empty())
    status = Within(flags.file, CheckGuess(file, *looked_up));
  if (!status.ok()) file.errors.emplace_back(Message(status));
  if (file.errors.empty()) return std::move(file.request);
  return Invalid("{}\nNothing was changed.", Join(file.errors, "\n"));
}

absl::StatusOr<v1::LabelHostsRequest> FromWords(const Flags& flags) {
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

absl::Status Run(const Flags& flags, const Operator& server) {
  if (flags.file.empty() ? flags.words.empty() || !flags.host_column.empty()
                         : !flags.host.empty()) {
    return Invalid("give either a host and its labels, or --from FILE.csv");
  }
  ASSIGN_OR_RETURN(v1::LabelHostsRequest request,
                   flags.file.empty() ? FromWords(flags) : FromFile(flags, server.context()));
  request.set_skip_unknown(flags.skip_unknown);
  request.set_wait_for_unknown(!flags.skip_unknown);
  return server.Ask<v1::LabelHostsResponse>(request, [&](const v1::LabelHostsResponse& response) {
    fmt::print("Changed the labels of {}.\n", Counted(response.changed(), "host"));
    const std::string unknown = Counted(response.unknown_size(), "unknown host");
    if (!response.unknown().empty() && flags.skip_unknown) {
      fmt::print("Passed over {}: {}\n", unknown, SomeNames(response.unknown()));
    } else if (!response.unknown().empty()) {
      fmt::print(
          "Labels wait for {} to join: {}\n"
          "`secateur agents waiting` shows them, and `secateur agents forget HOST` drops them.\n",
          unknown, SomeNames(response.unknown()));
    }
    for (const std::string& warning : response.warnings()) {
      fmt::print(stderr, "warning: {}\n", Printable(warning));
    }
  });
}

void PrintWaiting(const v1::ListWaitingLabelsResponse& response) {
  Table table({{"HOST"}, {"LABELS"}});
  for (const v1::LabelAssignment& each : response.assignments()) {
    table.AddRow({each.host(), FormatLabels({each.labels().begin(), each.labels().end()})});
  }
  fmt::print("{}", response.assignments().empty() ? "No labels are waiting for a host to join.\n"
                                                  : table.Text());
}

void Define(Command agents) {
  Command command = agents.Subcommand("label", "Label one host, or many from a file");
  auto& flags = command.State<Flags>();
  command.Flag("HOST", flags.host, "Its name or id; it need not have joined").ValueName("");
  command
      .Flag("LABELS", flags.words,
            "KEY=VALUE sets a label, and KEY- removes one that was set this way")
      .ValueName("");
  command.Flag("--from", flags.file, "A CSV file with a column of hosts and one for each label")
      .ValueName("FILE");
  command.Flag("--host-column", flags.host_column, "The heading of the file's column of hosts")
      .ValueName("HEADING");
  command.Flag("--skip-unknown", flags.skip_unknown, "Pass over hosts that have not joined");
  const Operator& server = Operator::Of(command);
  command.Example("secateur agents label build-7 team=payments ring-");
  command.OnRun([&] { return Run(flags, server); });

  Command waiting =
      agents.Subcommand("waiting", "Show the labels of hosts that have not joined yet");
  const Operator& asked = Operator::Of(waiting);
  waiting.OnRun([&] {
    return asked.Ask<v1::ListWaitingLabelsResponse>(v1::ListWaitingLabelsRequest(), PrintWaiting);
  });
}

const Registration kLabel("agents", "", Define);

}  // namespace
}  // namespace secateur::cli
