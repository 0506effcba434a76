#include <algorithm>

#include "common/base/text.h"
#include "common/pki/token.h"
#include "common/protos/schema.h"
#include "server/admin/handlers.h"
#include "server/store/access.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

constexpr int64_t kMaxTtlSeconds = 100LL * 365 * 24 * 3600;
constexpr size_t kMaxNameBytes = 100;

absl::StatusOr<v1::GetCallerResponse> GetCaller(Call& call, const v1::GetCallerRequest&) {
  v1::GetCallerResponse response;
  response.set_name(call.actor);
  response.set_role(call.role);
  response.set_hosts(call.hosts);
  response.set_join_address(call.fleet.join_address);
  ASSIGN_OR_RETURN(const Settings settings, GetSettings(call.db));
  response.set_halt(settings.halt);
  return response;
}

absl::StatusOr<v1::SignOutResponse> SignOut(Call& call, const v1::SignOutRequest&) {
  ASSIGN_OR_RETURN(const std::optional<v1::Token> token, FindToken(call.db, call.token_id));
  if (token && token->signed_on()) RETURN_IF_ERROR(DeleteToken(call.db, token->id()));
  return v1::SignOutResponse();
}

absl::Status Check(const v1::CreateTokenRequest& request) {
  if (!v1::Role_IsValid(request.role())) return Invalid("role is not viewer, operator or admin");
  // The audit log keeps names with a colon for hosts and tokens.
  if (request.name().size() > kMaxNameBytes || Printable(request.name()) != request.name() ||
      request.name().find(':') != std::string::npos) {
    return Invalid("name has at most {} bytes, and no colon or control character", kMaxNameBytes);
  }
  if (request.has_ttl() &&
      (request.ttl().seconds() <= 0 || request.ttl().seconds() > kMaxTtlSeconds)) {
    return Invalid("ttl is from a second to 100 years");
  }
  if (request.max_uses() < 0) return Invalid("uses cannot be negative");
  if (request.role() != v1::ROLE_UNSPECIFIED &&
      (!request.labels().empty() || request.max_uses() > 0)) {
    return Invalid("labels and uses are for join tokens, which have no role");
  }
  if (!request.hosts().empty()) {
    if (request.role() != v1::ROLE_VIEWER) return Invalid("only a viewer can be limited to hosts");
    if (SplitList(request.hosts()).empty()) return Invalid("hosts names no selector");
    RETURN_IF_ERROR(Selector::Parse(request.hosts()).status());
  }
  return ValidateLabels({request.labels().begin(), request.labels().end()});
}

absl::StatusOr<v1::CreateTokenResponse> CreateToken(Call& call,
                                                    const v1::CreateTokenRequest& request) {
  RETURN_IF_ERROR(Check(request));
  v1::CreateTokenResponse response;
  v1::Token& token = *response.mutable_token();
  token.set_name(request.name());
  token.set_role(request.role());
  *token.mutable_labels() = request.labels();
  token.set_hosts(request.hosts());
  token.set_creator(call.actor);
  token.set_max_uses(request.max_uses());
  if (request.has_ttl()) {
    *token.mutable_expire_time() =
        rpc::ToTimestamp(call.now + absl::Seconds(request.ttl().seconds()));
  }
  ASSIGN_OR_RETURN(std::string secret, AddToken(call.db, token, call.now));
  std::string detail;
  if (token.role() == v1::ROLE_UNSPECIFIED) {
    ASSIGN_OR_RETURN(secret, pki::FormatJoinToken({secret, call.fleet.ca_certificate}));
    detail = "join " + FormatLabels({token.labels().begin(), token.labels().end()});
  } else {
    if (token.name().empty()) token.set_name(RoleName(token.role()) + "-" + token.id());
    RETURN_IF_ERROR(UpdateToken(call.db, token));
    detail = RoleName(token.role()) + " " + token.name() + " " + token.hosts();
  }
  response.set_secret(secret);
  RETURN_IF_ERROR(call.Audit("token.create", token.id(), Trim(detail)));
  return response;
}

absl::StatusOr<v1::ListTokensResponse> ListTokens(Call& call, const v1::ListTokensRequest&) {
  ASSIGN_OR_RETURN(const std::vector<v1::Token> tokens, AllTokens(call.db));
  v1::ListTokensResponse response;
  response.mutable_tokens()->Add(tokens.begin(), tokens.end());
  return response;
}

absl::StatusOr<v1::RevokeTokenResponse> RevokeToken(Call& call,
                                                    const v1::RevokeTokenRequest& request) {
  const std::string_view in_secret = pki::TokenIdOf(request.token());
  const std::string_view wanted = in_secret.empty() ? request.token() : in_secret;
  ASSIGN_OR_RETURN(std::vector<v1::Token> tokens, AllTokens(call.db));
  std::erase_if(tokens, [&](const v1::Token& token) {
    return wanted.empty() ||
           (token.id() != wanted && (token.name() != wanted || !IsLive(token, call.now)));
  });
  if (tokens.size() != 1) {
    return absl::NotFoundError(fmt::format("{} token goes by {}; `secateur tokens` shows their ids",
                                           tokens.empty() ? "no" : "more than one",
                                           Printable(wanted)));
  }
  v1::RevokeTokenResponse response;
  v1::Token& token = *response.mutable_token() = tokens.front();
  if (token.has_revoke_time()) return response;
  *token.mutable_revoke_time() = rpc::ToTimestamp(call.now);
  RETURN_IF_ERROR(UpdateToken(call.db, token));
  RETURN_IF_ERROR(call.Audit("token.revoke", token.id(), token.name()));
  return response;
}

absl::StatusOr<v1::ListAuditEntriesResponse> ListAuditEntries(
    Call& call, const v1::ListAuditEntriesRequest& request) {
  ASSIGN_OR_RETURN(const int64_t below, PageStart(request.page_token()));
  const int size = PageSize(request.page_size());
  ASSIGN_OR_RETURN(std::vector<v1::AuditEntry> entries,
                   AuditEntries(call.db, request, below, size + 1));
  v1::ListAuditEntriesResponse response;
  if (std::ssize(entries) > size) {
    entries.pop_back();
    response.set_next_page_token(std::to_string(entries.back().id()));
  }
  response.mutable_entries()->Add(entries.begin(), entries.end());
  return response;
}

}  // namespace

void AddAccessHandlers(Api& api) {
  api.Reads(v1::ROLE_VIEWER, GetCaller);
  api.Writes(v1::ROLE_VIEWER, SignOut);
  api.Reads(v1::ROLE_VIEWER, ListAuditEntries);
  api.Reads(v1::ROLE_ADMIN, ListTokens);
  api.Writes(v1::ROLE_ADMIN, CreateToken);
  api.Writes(v1::ROLE_ADMIN, RevokeToken);
}

}  // namespace secateur::server
