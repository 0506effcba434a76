#include "cli/serving/sign_in_link.h"

#include "common/base/status.h"
#include "secateur/v1/admin_access.pb.h"

namespace secateur::cli {
namespace {

constexpr const char* kTokenName = "sign-in-link";
constexpr absl::Duration kLifetime = absl::Hours(30 * 24);

}  // namespace

absl::StatusOr<std::string> MakeSignInLink(const server::Server& server) {
  const rpc::Client client(server.admin());
  v1::RevokeTokenRequest last;
  last.set_token(kTokenName);
  const absl::Status revoked = client.Call<v1::RevokeTokenResponse>(last).status();
  if (!absl::IsNotFound(revoked)) RETURN_IF_ERROR(revoked);

  v1::CreateTokenRequest request;
  request.set_name(kTokenName);
  request.set_role(v1::ROLE_OPERATOR);
  request.mutable_ttl()->set_seconds(absl::ToInt64Seconds(kLifetime));
  ASSIGN_OR_RETURN(const auto created, client.Call<v1::CreateTokenResponse>(request));
  return fmt::format("{}/#token={}", server.http_url(), created.secret());
}

}  // namespace secateur::cli
