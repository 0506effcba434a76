#include "cli/context/ask_usage.h"
#include "cli/context/window_flags.h"
#include "cli/framework/command.h"
#include "cli/money/usage.h"
#include "common/base/status.h"
#include "common/ledger/csv.h"
#include "common/protos/protojson.h"

namespace secateur::cli {
namespace {

struct Flags {
  v1::UsageQuery query;
  bool local = false;
  bool json = false;
  bool csv = false;
};

absl::Status Usage(const Flags& flags, const Context& context, const LocalApi& api) {
  if (flags.json && flags.csv) return Invalid("give --json or --csv, not both");
  const absl::StatusOr<v1::UsageAnswer> answer = AskUsage(flags.query, flags.local, context, api);
  RETURN_IF_ERROR(answer.status());
  if (flags.csv) {
    fmt::print("{}", ledger::UsageCsv(*answer));
    fmt::print(stderr, "{}", UsageCaveats(*answer));
  } else {
    fmt::print("{}", flags.json ? ToJson(*answer) + "\n" : DescribeUsage(*answer));
  }
  return absl::OkStatus();
}

void DefineUsage(Command command) {
  auto& flags = command.State<Flags>();
  v1::UsageQuery& query = flags.query;
  DeclareWindow(command, query);
  DeclareZone(command, query);
  command.Flag("--resolution", *query.mutable_resolution(),
               "A row for each minute, hour, day, week, month or span such as 15m; or total");
  command.Flag("--group", *query.mutable_group(),
               "By up to three of host, label:KEY, caller:NAME, model, endpoint, client, "
               "billing, list, revision, lever, cause and correction");
  command.Flag("--hosts", *query.mutable_hosts(), "Only these hosts, such as env=ci,team!=ml")
      .ValueName("SELECTOR");
  command
      .Flag("--labels", *query.mutable_labels(),
            "Go by the labels that hosts had at the time (the default), or have now")
      .OneOf({"then", "now"});
  command.Flag("--local", flags.local, "Ask this host's agent, as when there is no server");
  command.Flag("--json", flags.json, "Print JSON");
  command.Flag("--csv", flags.csv, "Print CSV");
  const Context& context = Context::Of(command);
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur usage --window 2027-01 --group label:team,model --tz Europe/Berlin");
  command.OnRun([&] { return Usage(flags, context, api); });
}

const Registration kUsage("usage", "Show spend and savings, by default of the last 7 days",
                          DefineUsage);

}  // namespace
}  // namespace secateur::cli
