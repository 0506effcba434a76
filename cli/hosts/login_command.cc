#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <mutex>

#include <absl/strings/strip.h>

#include "cli/context/context.h"
#include "cli/context/operator.h"
#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/client.h"
#include "common/http/listener.h"
#include "common/http/message/url.h"
#include "common/protos/protojson.h"
#include "common/rpc/context_file.h"
#include "common/system/files.h"
#include "server/fleet/call.h"
#include "server/signon/id_token.h"
#include "server/signon/settings.h"

namespace secateur::cli {
namespace {

constexpr std::chrono::minutes kTimeToSignIn(5);

struct Flags {
  std::string url;
  std::string ca_file;
  std::string listen = "127.0.0.1:7439";
};

template <typename Response>
absl::StatusOr<Response> TakeStep(const Flags& flags, std::string_view step,
                                  const google::protobuf::Message& message) {
  ASSIGN_OR_RETURN(const http::Url url, http::ParseUrl(flags.url));
  http::ClientRequest request{
      .method = "POST",
      .url = fmt::format("{}/v1/sign-on/{}", std::string(absl::StripSuffix(url.ToString(), "/")),
                         step),
      .body = ToJson(message)};
  if (!flags.ca_file.empty()) {
    ASSIGN_OR_RETURN(request.roots, ReadFile(flags.ca_file));
  }
  ASSIGN_OR_RETURN(const http::ClientResponse answer, http::Fetch(request));
  if (answer.status != 200) {
    const std::string error = signon::TextOf(signon::ParseObject(answer.body), "error");
    return absl::FailedPreconditionError(
        error.empty() ? fmt::format("{} is not a secateur dashboard's address", url.ToString())
                      : Printable(error));
  }
  Response response;
  RETURN_IF_ERROR(FromJson(answer.body, response));
  return response;
}

// Listens on loopback for the browser's return, as RFC 8252 has a native program do.
absl::StatusOr<v1::FinishSignOnResponse> SignOn(const Flags& flags) {
  ASSIGN_OR_RETURN(const http::Address address, http::ParseAddress(flags.listen));
  if (!http::IsLoopback(address.host)) return Invalid("--listen must be on loopback");
  std::promise<std::string> query;
  std::once_flag once;
  http::Routes routes;
  routes.Add("GET", "/", [&](const http::Request& request) {
    if (request.Query("state").empty())
      return http::TextResponse(400, "This page only completes `secateur login`.\n");
    std::call_once(once,
                   [&] { query.set_value(request.target.substr(request.target.find('?') + 1)); });
    return http::TextResponse(200, "You can close this page, and go back to the terminal.\n");
  });
  const auto listener = http::Listener::Start({.address = address}, std::move(routes));
  RETURN_IF_ERROR(Within("--listen", listener.status()));

  v1::BeginSignOnRequest begin;
  begin.set_redirect_uri(fmt::format("http://{}/", (*listener)->address().ToString()));
  ASSIGN_OR_RETURN(const auto begun, TakeStep<v1::BeginSignOnResponse>(flags, "begin", begin));
  fmt::print(stderr, "Open this in a browser on this machine:\n\n{}\n\n",
             Printable(begun.authorization_url()));
  std::future<std::string> returned = query.get_future();
  if (returned.wait_for(kTimeToSignIn) != std::future_status::ready) {
    return absl::DeadlineExceededError(
        fmt::format("nobody signed in; the identity provider must allow the redirect {}",
                    begin.redirect_uri()));
  }
  v1::FinishSignOnRequest finish;
  finish.set_redirect_uri(begin.redirect_uri());
  finish.set_secret(begun.secret());
  finish.set_query(returned.get());
  return TakeStep<v1::FinishSignOnResponse>(flags, "finish", finish);
}

absl::Status Login(const Flags& flags) {
  if (!signon::IsSafeUrl(flags.url)) {
    return Invalid("give the dashboard's address, such as https://secateur.example.com:7431");
  }
  ASSIGN_OR_RETURN(const v1::FinishSignOnResponse signed_on, SignOn(flags));
  // The name that reached the dashboard from here is the likeliest to reach gRPC too.
  ASSIGN_OR_RETURN(http::Url url, http::ParseUrl(flags.url));
  ASSIGN_OR_RETURN(const http::Address grpc, http::ParseAddress(signed_on.server()));
  url.address.port = grpc.port;
  RETURN_IF_ERROR(MakePrivateFolder(DefaultDataFolder()));
  RETURN_IF_ERROR(
      rpc::WriteContextFile(LoginContextFile(), {.address = url.address.ToString(),
                                                 .ca_certificate = signed_on.ca_certificate(),
                                                 .token = signed_on.secret()}));
  const v1::Token& token = signed_on.token();
  fmt::print("Signed in as {} ({}{}) until {}.\n", Printable(token.name()),
             server::RoleName(token.role()),
             token.hosts().empty() ? "" : " of " + Printable(token.hosts()),
             LocalTime(token.expire_time()));
  if (const char* named = std::getenv("SECATEUR_CONTEXT"); named != nullptr && *named != 0) {
    fmt::print("SECATEUR_CONTEXT is set, and commands use that until you unset it.\n");
  }
  return absl::OkStatus();
}

absl::Status Logout() {
  const absl::StatusOr<rpc::Endpoint> endpoint = rpc::ReadContextFile(LoginContextFile());
  if (absl::IsNotFound(endpoint.status())) return absl::NotFoundError("nobody is signed in");
  std::error_code error;
  if (!std::filesystem::remove(LoginContextFile(), error)) {
    return absl::InternalError(LoginContextFile() + ": " + error.message());
  }
  RETURN_IF_ERROR(endpoint.status());
  const absl::Status told =
      rpc::Client(*endpoint).Call<v1::SignOutResponse>(v1::SignOutRequest()).status();
  if (!told.ok() && !absl::IsUnauthenticated(told)) {
    return Within("signed out here, but the token lasts until it expires", told);
  }
  fmt::print("Signed out.\n");
  return absl::OkStatus();
}

void DefineLogin(Command command) {
  auto& flags = command.State<Flags>();
  command.Flag("URL", flags.url, "The dashboard's address").Required().ValueName("");
  command.Flag("--ca", flags.ca_file, "The server's pki/ca.pem, if it has no certificate of yours")
      .ValueName("FILE");
  command.Flag("--listen", flags.listen, "Where the browser comes back to").ValueName("HOST:PORT");
  command.Example("secateur login https://secateur.example.com:7431");
  command.OnRun([&] { return Login(flags); });
}

const Registration kLogin("login", "Sign in to a server through your company's login", DefineLogin);
const Registration kLogout("logout", "Sign out of the server",
                           [](Command command) { command.OnRun(Logout); });

}  // namespace
}  // namespace secateur::cli
