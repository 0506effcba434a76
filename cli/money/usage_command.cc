#include "cli/context/context.h"
#include "cli/context/local_api.h"
#include "cli/context/window_flags.h"
#include "cli/framework/command.h"
#include "cli/money/usage.h"
#include "common/base/status.h"
#include "common/http/message/url.h"
#include "common/ledger/csv.h"
#include "common/protos/protojson.h"
#include "secateur/v1/admin_usage.pb.h"

namespace secateur::cli {
namespace {

struct Flags {
  v1::UsageQuery query;
  bool local = false;
  bool json = false;
  bool csv = false;
};

absl::StatusOr<v1::UsageAnswer> AskServer(const v1::UsageQuery& query, const Context& context) {
  v1::GetUsageRequest request;
  *request.mutable_query() = query;
  ASSIGN_OR_RETURN(auto response, context.Call<v1::GetUsageResponse>(request));
  return std::move(*response.mutable_answer());
}

absl::StatusOr<v1::UsageAnswer> AskAgent(const v1::UsageQuery& query, const LocalApi& api) {
  std::string target = "/v1/usage";
  for (int i = 0; i < v1::UsageQuery::descriptor()->field_count(); ++i) {
    const auto* field = v1::UsageQuery::descriptor()->field(i);
    target +=
        fmt::format("{}{}={}", i == 0 ? '?' : '&', field->name(),
                    http::PercentEncode(v1::UsageQuery::GetReflection()->GetString(query, field)));
  }
  ASSIGN_OR_RETURN(auto answer, api.Call<v1::UsageAnswer>(target));
  answer.add_notes("These are the figures of this host's agent alone.");
  return answer;
}

absl::Status Usage(const Flags& flags, const Context& context, const LocalApi& api) {
  if (flags.json && flags.csv) return Invalid("give --json or --csv, not both");
  const bool fleet = !flags.local && context.Exists();
  if (fleet) api.Flush();
  const absl::StatusOr<v1::UsageAnswer> answer =
      fleet ? AskServer(flags.query, context) : AskAgent(flags.query, api);
  if (!flags.local && absl::IsUnavailable(answer.status())) {
    return absl::UnavailableError(fmt::format(
        "{}. {}", Message(answer.status()),
        fleet ? "--local asks this host's agent instead" : "To ask a server, give --context"));
  }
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
