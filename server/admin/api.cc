#include "server/admin/api.h"

#include <cstdlib>

#include "common/base/text.h"
#include "common/protos/schema.h"
#include "common/system/log.h"
#include "server/admin/limited_viewer.h"
#include "server/store/access.h"

namespace secateur::server {
namespace {

std::unique_ptr<Api::Message> NewMessage(const google::protobuf::Descriptor* type) {
  return std::unique_ptr<Api::Message>(
      google::protobuf::MessageFactory::generated_factory()->GetPrototype(type)->New());
}

absl::StatusOr<v1::Token> ProveOperator(sql::Connection& db, std::string_view secret,
                                        absl::Time now) {
  absl::Status not_an_operator = absl::UnauthenticatedError(
      "that is a join token, which only enrols hosts; an operator's token is made with --role");
  if (secret.find('.') != std::string_view::npos) return not_an_operator;
  ASSIGN_OR_RETURN(v1::Token token, ProveToken(db, secret, now));
  if (token.role() == v1::ROLE_UNSPECIFIED) return not_an_operator;
  return token;
}

}  // namespace

std::unique_ptr<Api::Message> Api::Method::NewRequest() const {
  return NewMessage(descriptor->input_type());
}

void Api::Add(const google::protobuf::Descriptor* request,
              const google::protobuf::Descriptor* response, Method method) {
  method.descriptor = &rpc::MethodTaking(*request);
  const std::string name(method.descriptor->name());
  if (method.descriptor->output_type() != response ||
      !methods_.emplace(name, std::move(method)).second) {
    log::Error("{} has two handlers, or one with the wrong response", name);
    std::abort();
  }
}

absl::StatusOr<v1::Token> Api::Authenticate(std::string_view token) const {
  v1::Token proven;
  RETURN_IF_ERROR(database_.Read([&](sql::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(proven, ProveOperator(db, token, clock_()));
    return absl::OkStatus();
  }));
  return proven;
}

absl::StatusOr<std::unique_ptr<Api::Message>> Api::Invoke(const Method& method,
                                                          std::string_view token,
                                                          const Message& request) const {
  ASSIGN_OR_RETURN(const v1::Token caller, Authenticate(token));
  if (caller.role() < method.role) {
    return absl::PermissionDeniedError(fmt::format("{} needs the role {}, and {} has the role {}",
                                                   method.descriptor->name(), RoleName(method.role),
                                                   caller.name(), RoleName(caller.role())));
  }
  std::unique_ptr<Message> response = NewMessage(method.descriptor->output_type());
  const auto as_caller = [&](Call& call, Work work) {
    call.role = caller.role();
    call.token_id = caller.id();
    call.hosts = caller.hosts();
    return work(call);
  };
  const auto read = [&](Work work) {
    const auto run = [&](sql::Connection& db) {
      Call call{db, fleet_, clock_(), caller.name()};
      return as_caller(call, work);
    };
    // A change does not queue behind long queries.
    return method.writes ? database_.Read(run) : database_.ReadAtLength(run);
  };
  const auto write = [&](Work work) {
    return Act(caller.name(), [&](Call& call) { return as_caller(call, work); });
  };
  const auto handle = [&](Call& call) {
    return call.hosts.empty() ? method.handle(call, request, *response)
                              : ServeLimitedViewer(method, call, request, *response);
  };
  if (method.handle_in_parts && caller.hosts().empty()) {
    RETURN_IF_ERROR(method.handle_in_parts({read, write}, request, *response));
  } else {
    RETURN_IF_ERROR(method.writes ? write(handle) : read(handle));
  }
  return response;
}

const Api::Method& Api::MethodFor(const Message& request) const {
  return methods_.at(std::string(rpc::MethodTaking(*request.GetDescriptor()).name()));
}

absl::Status Api::Act(const std::string& actor, Work work) const {
  RETURN_IF_ERROR(database_.Write([&](sql::Connection& db) {
    Call call{db, fleet_, clock_(), actor};
    return work(call);
  }));
  if (on_write_) on_write_();
  return absl::OkStatus();
}

std::string_view BearerToken(std::string_view authorization) {
  constexpr std::string_view kScheme = "bearer ";
  return EqualsIgnoringCase(authorization.substr(0, kScheme.size()), kScheme)
             ? Trim(authorization.substr(kScheme.size()))
             : "";
}

}  // namespace secateur::server
