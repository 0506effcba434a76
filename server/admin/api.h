#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "common/base/clock.h"
#include "common/base/status.h"
#include "common/sql/database.h"
#include "secateur/v1/admin_access.pb.h"
#include "server/fleet/call.h"

namespace secateur::server {

// The operators' RPCs, each with the least role that may call it. gRPC and HTTP both serve this one
// table. Fill it before serving; after that it is thread-safe.
class Api {
 public:
  using Message = google::protobuf::Message;

  using Work = absl::FunctionRef<absl::Status(Call&)>;

  // Each of these runs some work in a transaction of its own, in the caller's name.
  struct Transactions {
    absl::FunctionRef<absl::Status(Work)> read;
    absl::FunctionRef<absl::Status(Work)> write;
  };

  struct Method {
    const google::protobuf::MethodDescriptor* descriptor = nullptr;
    v1::Role role = v1::ROLE_ADMIN;
    bool writes = false;
    std::function<absl::Status(Call&, const Message& request, Message& response)> handle;
    // Only from WritesBriefly. Then `handle` does the same within its one transaction.
    std::function<absl::Status(const Transactions&, const Message& request, Message& response)>
        handle_in_parts;

    std::unique_ptr<Message> NewRequest() const;
  };

  // `database` and `fleet` are borrowed. `on_write` runs after each committed change.
  Api(sql::Database& database, const FleetPolicy& fleet, Clock clock,
      std::function<void()> on_write)
      : database_(database),
        fleet_(fleet),
        clock_(std::move(clock)),
        on_write_(std::move(on_write)) {}

  // A handler is a function or lambda `absl::StatusOr<Response>(Call&, const Request&)`, and serves
  // the RPC in Request's .proto file that takes a Request. It runs inside one transaction, which
  // its failure rolls back. One that writes calls Audit.
  void Reads(v1::Role role, auto handler) { Add(role, false, std::function(std::move(handler))); }
  void Writes(v1::Role role, auto handler) { Add(role, true, std::function(std::move(handler))); }

  // For a change with much to read before or after it, which would keep every other writer waiting.
  // The handler takes `const Transactions&` in place of the Call.
  template <typename Request, typename Response>
  void WritesBriefly(v1::Role role,
                     absl::StatusOr<Response> (*handler)(const Transactions&, const Request&)) {
    const auto in_parts = [handler](const Transactions& transactions, const Message& request,
                                    Message& response) -> absl::Status {
      ASSIGN_OR_RETURN(static_cast<Response&>(response),
                       handler(transactions, static_cast<const Request&>(request)));
      return absl::OkStatus();
    };
    const auto at_once = [in_parts](Call& call, const Message& request, Message& response) {
      const auto run = [&](Work work) { return work(call); };
      return in_parts({run, run}, request, response);
    };
    Add(Request::descriptor(), Response::descriptor(),
        {.role = role, .writes = true, .handle = at_once, .handle_in_parts = in_parts});
  }

  // By the RPC's own name, such as "SetList".
  const std::map<std::string, Method, std::less<>>& methods() const { return methods_; }

  // UNAUTHENTICATED unless `token` is a live operator's token.
  absl::StatusOr<v1::Token> Authenticate(std::string_view token) const;

  // Blocks. PERMISSION_DENIED if the token's role is too low.
  absl::StatusOr<std::unique_ptr<Message>> Invoke(const Method& method, std::string_view token,
                                                  const Message& request) const;

  // The same for a caller that knows the types.
  template <typename Response>
  absl::StatusOr<Response> Invoke(std::string_view token, const Message& request) const {
    ASSIGN_OR_RETURN(const auto response, Invoke(MethodFor(request), token, request));
    return std::move(dynamic_cast<Response&>(*response));
  }
  const Method& MethodFor(const Message& request) const;

  // Makes a change that no operator asked for just now, such as a scheduled one, in `actor`'s name.
  absl::Status Act(const std::string& actor, Work work) const;

 private:
  template <typename Request, typename Response>
  void Add(v1::Role role, bool writes,
           std::function<absl::StatusOr<Response>(Call&, const Request&)> handler) {
    Add(Request::descriptor(), Response::descriptor(),
        {.role = role,
         .writes = writes,
         .handle = [handler = std::move(handler)](Call& call, const Message& request,
                                                  Message& response) -> absl::Status {
           ASSIGN_OR_RETURN(static_cast<Response&>(response),
                            handler(call, static_cast<const Request&>(request)));
           return absl::OkStatus();
         }});
  }
  void Add(const google::protobuf::Descriptor* request,
           const google::protobuf::Descriptor* response, Method method);

  sql::Database& database_;
  const FleetPolicy& fleet_;
  const Clock clock_;
  const std::function<void()> on_write_;
  std::map<std::string, Method, std::less<>> methods_;
};

// The token in an Authorization header; empty if it has none.
std::string_view BearerToken(std::string_view authorization);

}  // namespace secateur::server
