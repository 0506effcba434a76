#include "server/web/sign_on_routes.h"

#include "common/protos/protojson.h"
#include "server/signon/sign_on.h"
#include "server/web/api_routes.h"

namespace secateur::server {
namespace {

constexpr size_t kMaxBodyBytes = 16 << 10;

template <typename Request, typename Response>
using Step = absl::StatusOr<Response> (signon::SignOn::*)(const Request&);

template <typename Request, typename Response>
http::Handler Serving(signon::SignOn* sign_on, Step<Request, Response> step) {
  const auto serve = [=](const std::string& body) -> absl::StatusOr<http::Response> {
    if (sign_on == nullptr) {
      return absl::FailedPreconditionError(
          "this server has no single sign-on; its admin can set that up with --sign-on, or give "
          "you a token");
    }
    if (body.size() > kMaxBodyBytes) return Invalid("at most {} bytes", kMaxBodyBytes);
    Request request;
    RETURN_IF_ERROR(FromJson(body, request));
    ASSIGN_OR_RETURN(const Response response, (sign_on->*step)(request));
    return http::JsonResponse(200, ToJson(response));
  };
  return [serve](const http::Request& request) { return ApiResponse(serve(request.body)); };
}

}  // namespace

void AddSignOnRoutes(http::Routes& routes, signon::SignOn* sign_on) {
  routes.Add("POST", "/v1/sign-on/begin", Serving(sign_on, &signon::SignOn::Begin));
  routes.Add("POST", "/v1/sign-on/finish", Serving(sign_on, &signon::SignOn::Finish));
}

}  // namespace secateur::server
