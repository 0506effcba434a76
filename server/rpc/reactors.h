#pragma once

#include <functional>
#include <string>

#include <absl/status/statusor.h>
#include <grpcpp/generic/async_generic_service.h>

#include "server/fleet/hub_thread.h"
#include "server/rpc/job_queue.h"

// The three shapes of call that the server takes. Each reactor frees itself when gRPC is done.
namespace secateur::server {

using Reactor = grpc::ServerGenericBidiReactor;

Reactor* Refuse(const absl::Status& status);

struct Responder {
  // Runs before anything is read, so that a stranger cannot make the server hold a large message.
  std::function<absl::Status()> admit;
  // From a serialised request to a serialised response.
  std::function<absl::StatusOr<std::string>(const std::string&)> respond;
  size_t max_request_bytes = SIZE_MAX;
  // Whether the call goes on after the first response.
  bool repeats = false;
};

// Runs `admit` on `admitting`, and `respond` on `responding` unless the caller has left by then.
Reactor* Respond(const grpc::CallbackServerContext& context, JobQueue& admitting,
                 JobQueue& responding, Responder responder);

// Joins an agent's stream to the hub.
Reactor* Attach(HubThread& hub, grpc::CallbackServerContext& context,
                pki::HostCertificate certificate);

}  // namespace secateur::server
