#include "server/web/api_routes.h"

#include <cstdlib>

#include <absl/strings/numbers.h>

#include "common/base/quote.h"
#include "common/ledger/query.h"
#include "common/protos/protojson.h"
#include "common/protos/schema.h"
#include "secateur/v1/admin_usage.pb.h"
#include "server/admin/api.h"
#include "server/web/metrics.h"

namespace secateur::server {
namespace {

// Answers a request whose token is a live operator's.
using Handler =
    std::function<absl::StatusOr<http::Response>(const http::Request&, std::string_view token)>;

// As google.rpc.Code maps them.
int HttpStatusOf(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kFailedPrecondition:
      return 400;
    case absl::StatusCode::kUnauthenticated:
      return 401;
    case absl::StatusCode::kPermissionDenied:
      return 403;
    case absl::StatusCode::kNotFound:
      return 404;
    case absl::StatusCode::kAborted:
    case absl::StatusCode::kAlreadyExists:
      return 409;
    case absl::StatusCode::kResourceExhausted:
      return 429;
    case absl::StatusCode::kUnavailable:
      return 503;
    default:
      return 500;
  }
}

http::Response ErrorResponse(const absl::Status& status) {
  return http::JsonResponse(
      HttpStatusOf(status.code()),
      fmt::format(R"({{"code":"{}","error":{}}})", absl::StatusCodeToString(status.code()),
                  QuoteJson(rpc::AsText(Message(status), std::string::npos))));
}

http::Handler Authenticated(const Api& api, Handler handler) {
  return [&api, handler = std::move(handler)](const http::Request& request) {
    const std::string_view token = BearerToken(request.Header("Authorization"));
    const absl::Status caller = api.Authenticate(token).status();
    return ApiResponse(caller.ok() ? handler(request, token) : caller);
  };
}

// The parameter `max_groups`, or 0 without it.
absl::StatusOr<int> MaxGroups(const http::Request& request) {
  const auto parameter = request.query.find("max_groups");
  if (parameter == request.query.end()) return 0;
  int most = 0;
  if (absl::SimpleAtoi(parameter->second, &most) && most > 0) return most;
  return Invalid("max_groups: give a whole number above 0");
}

// Ten thousand groups take longer to send than to add up. Totals and periods stay whole.
void KeepFirstGroups(int most, v1::UsageAnswer& answer) {
  if (answer.groups_size() <= most) return;
  answer.mutable_groups()->DeleteSubrange(most, answer.groups_size() - most);
  answer.clear_buckets();
}

absl::StatusOr<http::Response> ServeRpc(const Api& api, const http::Request& request,
                                        std::string_view token) {
  const auto method = api.methods().find(request.Capture("name"));
  if (method == api.methods().end()) return absl::NotFoundError("there is no such RPC");
  const std::unique_ptr<Api::Message> message = method->second.NewRequest();
  if (!request.body.empty()) RETURN_IF_ERROR(FromJson(request.body, *message));
  ASSIGN_OR_RETURN(const int max_groups, MaxGroups(request));
  ASSIGN_OR_RETURN(const auto response, api.Invoke(method->second, token, *message));
  if (auto* usage = dynamic_cast<v1::GetUsageResponse*>(response.get()); usage && max_groups > 0) {
    KeepFirstGroups(max_groups, *usage->mutable_answer());
    for (v1::UsageAnswer& more : *usage->mutable_more_answers()) KeepFirstGroups(max_groups, more);
  }
  return http::JsonResponse(200, ToJson(*response));
}

absl::StatusOr<http::Response> ServeUsage(const Api& api, const http::Request& request,
                                          std::string_view token) {
  v1::GetUsageRequest message;
  ASSIGN_OR_RETURN(*message.mutable_query(), ledger::QueryFromParameters(request.query));
  ASSIGN_OR_RETURN(const auto response, api.Invoke<v1::GetUsageResponse>(token, message));
  return http::JsonResponse(200, ToJson(response.answer()));
}

}  // namespace

http::Response ApiResponse(absl::StatusOr<http::Response> handled) {
  http::Response response = handled.ok() ? *std::move(handled) : ErrorResponse(handled.status());
  if (response.status == 401) response.headers.emplace_back("WWW-Authenticate", "Bearer");
  response.headers.emplace_back("Cache-Control", "no-store");
  return response;
}

std::optional<http::Response> RefuseStrangersBody(const Api& api, const http::Request& request) {
  constexpr uint64_t kSmallBody = 16 << 10;
  const std::string length(request.Header("Content-Length"));
  if (request.Header("Transfer-Encoding").empty() &&
      std::strtoull(length.c_str(), nullptr, 10) <= kSmallBody) {
    return std::nullopt;
  }
  const absl::Status caller =
      api.Authenticate(BearerToken(request.Header("Authorization"))).status();
  return caller.ok() ? std::nullopt : std::optional(ApiResponse(caller));
}

void AddApiRoutes(http::Routes& routes, const Api& api, const HubCounters& counters) {
  routes.Add("POST", "/v1/rpc/{name}",
             Authenticated(api, std::bind_front(ServeRpc, std::cref(api))));
  routes.Add("GET", "/v1/usage", Authenticated(api, std::bind_front(ServeUsage, std::cref(api))));
  routes.Add(
      "GET", "/metrics",
      Authenticated(api, [&api, &counters](const http::Request& request, std::string_view token) {
        return ServeMetrics(api, counters, token, request.query);
      }));
}

}  // namespace secateur::server
