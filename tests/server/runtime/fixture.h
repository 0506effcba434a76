#pragma once

#include <atomic>
#include <memory>
#include <string>

#include <absl/time/clock.h>

#include "common/http/client.h"
#include "secateur/v1/admin_access.pb.h"
#include "server/runtime/server.h"
#include "tests/support/paths.h"
#include "tests/support/proto.h"
#include "tests/support/status.h"

namespace secateur::testing {

// A real server on loopback, whose clock the test can move ahead.
class ServerTest : public ::testing::Test {
 protected:
  ServerTest() { Start(); }

  // Again on the same port, if it has run before.
  void Start() {
    server_.reset();
    absl::StatusOr<std::unique_ptr<server::Server>> started = server::Server::Start(options_);
    if (!started.ok()) throw std::runtime_error(started.status().ToString());
    server_ = *std::move(started);
    options_.listen = server_->address().ToString();
  }

  template <typename Response, typename Request>
  Response Admin(const std::string& request) {
    absl::StatusOr<Response> response =
        rpc::Client(server_->admin()).Call<Response>(FromText<Request>(request));
    if (!response.ok()) throw std::runtime_error(response.status().ToString());
    return *std::move(response);
  }

  std::string NewToken(const std::string& request) {
    return Admin<v1::CreateTokenResponse, v1::CreateTokenRequest>(request).secret();
  }

  http::ClientResponse Http(const std::string& method, const std::string& target,
                            const std::string& token, const std::string& body = "") {
    http::ClientRequest request{
        .method = method, .url = server_->http_url() + target, .body = body};
    if (!token.empty()) request.headers = {{"Authorization", "Bearer " + token}};
    return http::Fetch(request).value_or(http::ClientResponse());
  }

  TempFolder folder_;
  std::atomic<int64_t> seconds_ahead_ = 0;
  server::ServerOptions options_{
      .data_folder = folder_.Path("server"),
      .listen = "127.0.0.1:0",
      .http_listen = "127.0.0.1:0",
      .clock = [this] { return absl::Now() + absl::Seconds(seconds_ahead_.load()); }};
  std::unique_ptr<server::Server> server_;
};

}  // namespace secateur::testing
