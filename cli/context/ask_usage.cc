#include "cli/context/ask_usage.h"

#include "common/base/status.h"
#include "common/http/message/url.h"
#include "secateur/v1/admin_usage.pb.h"

namespace secateur::cli {
namespace {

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

}  // namespace

absl::StatusOr<v1::UsageAnswer> AskUsage(const v1::UsageQuery& query, bool local,
                                         const Context& context, const LocalApi& api) {
  const bool fleet = !local && context.Exists();
  if (fleet) api.Flush();
  absl::StatusOr<v1::UsageAnswer> answer = fleet ? AskServer(query, context) : AskAgent(query, api);
  if (local || !absl::IsUnavailable(answer.status())) return answer;
  return absl::UnavailableError(fmt::format(
      "{}. {}", Message(answer.status()),
      fleet ? "--local asks this host's agent instead" : "To ask a server, give --context"));
}

}  // namespace secateur::cli
