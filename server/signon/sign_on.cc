#include "server/signon/sign_on.h"

#include <algorithm>
#include <utility>

#include <absl/cleanup/cleanup.h>

#include "common/base/text.h"
#include "common/protos/schema.h"
#include "server/store/access.h"

namespace secateur::signon {
namespace {

constexpr size_t kMaxNameBytes = 254;

absl::Status TooMany() {
  return absl::ResourceExhaustedError("too many people are signing on; try again in a moment");
}

std::string AuditName(const Person& person) {
  std::string name = rpc::AsText(Printable(person.name), kMaxNameBytes);
  // The audit log keeps names with a colon for hosts and tokens.
  std::ranges::replace(name, ':', '_');
  return name;
}

// They would pile up, and each says when somebody began a working day.
absl::Status ForgetEndedSignOns(server::Call& call) {
  ASSIGN_OR_RETURN(const std::vector<v1::Token> tokens, server::AllTokens(call.db));
  for (const v1::Token& token : tokens) {
    if (token.signed_on() && !server::IsLive(token, call.now)) {
      RETURN_IF_ERROR(server::DeleteToken(call.db, token.id()));
    }
  }
  return absl::OkStatus();
}

}  // namespace

SignOn::SignOn(Settings settings, const server::Api& api, Clock clock)
    : api_(api), provider_(std::move(settings), std::move(clock)) {}

absl::StatusOr<v1::BeginSignOnResponse> SignOn::Begin(const v1::BeginSignOnRequest& request) {
  if (!places_.try_acquire()) return TooMany();
  const absl::Cleanup leave = [this] { places_.release(); };
  return provider_.Begin(request);
}

absl::StatusOr<v1::FinishSignOnResponse> SignOn::Finish(const v1::FinishSignOnRequest& request) {
  if (!places_.try_acquire()) return TooMany();
  const absl::Cleanup leave = [this] { places_.release(); };
  ASSIGN_OR_RETURN(const Person person, provider_.Finish(request));
  const Settings& settings = provider_.settings();
  const std::string name = AuditName(person);
  const std::optional<Grant> grant = GrantFor(settings.grants, person.groups);
  if (!grant) {
    return absl::PermissionDeniedError(fmt::format(
        "{} is in no group that has a role here{}; ask an admin", name,
        person.groups.empty() ? fmt::format(" (the claim `{}` names none)", settings.groups_claim)
                              : ""));
  }
  v1::FinishSignOnResponse response;
  RETURN_IF_ERROR(api_.Act(name, [&](server::Call& call) -> absl::Status {
    RETURN_IF_ERROR(ForgetEndedSignOns(call));
    v1::Token& token = *response.mutable_token();
    token.set_name(name);
    token.set_role(grant->role);
    token.set_hosts(grant->hosts);
    token.set_signed_on(true);
    token.set_creator("group:" + grant->group);
    *token.mutable_expire_time() = rpc::ToTimestamp(call.now + settings.lifetime);
    ASSIGN_OR_RETURN(*response.mutable_secret(), server::AddToken(call.db, token, call.now));
    response.set_server(call.fleet.join_address);
    response.set_ca_certificate(call.fleet.ca_certificate);
    // Not audited: every viewer reads that log, and would learn when colleagues start work.
    return absl::OkStatus();
  }));
  return response;
}

}  // namespace secateur::signon
