#include "cli/context/ask_usage.h"
#include "cli/context/window_flags.h"
#include "cli/framework/command.h"
#include "cli/money/usage.h"
#include "cli/money/waste.h"
#include "common/base/status.h"
#include "common/base/text.h"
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

absl::StatusOr<v1::UsageAnswer> Ask(const Flags& flags, const Context& context,
                                    const LocalApi& api) {
  if (flags.json && flags.csv) return Invalid("give --json or --csv, not both");
  return AskUsage(flags.query, flags.local, context, api);
}

void Print(const Flags& flags, const v1::UsageAnswer& answer,
           std::string (*describe)(const v1::UsageAnswer&)) {
  if (flags.csv) {
    fmt::print("{}", ledger::UsageCsv(answer));
    fmt::print(stderr, "{}", UsageCaveats(answer));
  } else {
    fmt::print("{}", flags.json ? ToJson(answer) + "\n" : describe(answer));
  }
}

Flags& DeclareFlags(Command command, const char* group_help) {
  auto& flags = command.State<Flags>();
  v1::UsageQuery& query = flags.query;
  DeclareWindow(command, query);
  DeclareZone(command, query);
  command.Flag("--resolution", *query.mutable_resolution(),
               "A row for each minute, hour, day, week, month or span such as 15m; or total");
  command.Flag("--group", *query.mutable_group(), group_help);
  command.Flag("--hosts", *query.mutable_hosts(), "Only these hosts, such as env=ci,team!=ml")
      .ValueName("SELECTOR");
  command
      .Flag("--labels", *query.mutable_labels(),
            "Use the labels that hosts had at the time (the default), or those that they have now")
      .OneOf({"then", "now"});
  command.Flag("--local", flags.local, "Ask this host's agent, as when there is no server");
  command.Flag("--json", flags.json, "Print JSON");
  command.Flag("--csv", flags.csv, "Print CSV");
  return flags;
}

void DefineUsage(Command command) {
  const Flags& flags =
      DeclareFlags(command,
                   "By up to three of host, label:KEY, caller:NAME, model, endpoint, client, "
                   "billing, list, revision, lever, cause and correction");
  const Context& context = Context::Of(command);
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur usage --window 2027-01 --group label:team,model --tz Europe/Berlin");
  command.OnRun([&]() -> absl::Status {
    ASSIGN_OR_RETURN(const v1::UsageAnswer answer, Ask(flags, context, api));
    Print(flags, answer, DescribeUsage);
    return absl::OkStatus();
  });
}

void DefineWaste(Command command) {
  Flags& flags = DeclareFlags(
      command,
      "Besides the cause, by up to two of client (the default), model, host, label:KEY, "
      "caller:NAME, endpoint and list");
  const Context& context = Context::Of(command);
  const LocalApi& api = LocalApi::Of(command);
  command.Example("secateur waste --window 30d --group label:team");
  command.OnRun([&]() -> absl::Status {
    std::string groups = "cause";
    for (const std::string& group :
         SplitList(flags.query.group().empty() ? "client" : flags.query.group())) {
      if (!EqualsIgnoringCase(group, "cause")) groups += "," + group;
    }
    flags.query.set_group(groups);
    ASSIGN_OR_RETURN(v1::UsageAnswer answer, Ask(flags, context, api));
    RankByWaste(answer);
    Print(flags, answer, DescribeWaste);
    return absl::OkStatus();
  });
}

const Registration kUsage(
    "usage",
    "Show spend and savings\n"
    "Spend is what the provider billed, by its own count of tokens. Savings are estimates, and are "
    "never subtracted from spend. The default period is the last 7 days.",
    DefineUsage);
const Registration kWaste("waste",
                          "Show what prompt cache misses cost, by cause, and how to avoid them",
                          DefineWaste);

}  // namespace
}  // namespace secateur::cli
