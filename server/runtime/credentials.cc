#include "server/runtime/credentials.h"

#include <filesystem>

#include "common/base/files.h"
#include "common/rpc/context/context_file.h"
#include "server/admin/api.h"
#include "server/store/access.h"

namespace secateur::server {

absl::StatusOr<pki::KeyPair> LoadAuthority(const std::string& data_folder, bool is_new_fleet,
                                           absl::Time now) {
  const std::string folder = data_folder + "/pki";
  const std::string certificate_file = folder + "/ca.pem";
  const std::string key_file = folder + "/ca-key.pem";
  const absl::StatusOr<std::string> certificate = ReadFile(certificate_file);
  if (!absl::IsNotFound(certificate.status())) {
    RETURN_IF_ERROR(certificate.status());
    ASSIGN_OR_RETURN(const std::string key, ReadFile(key_file));
    return pki::KeyPair{.certificate = *certificate, .private_key = key};
  }
  std::error_code missing;
  if (!is_new_fleet && !std::filesystem::is_empty(folder, missing)) {
    return absl::FailedPreconditionError(fmt::format(
        "{} is missing, and the hosts in the database trust no other authority; restore that "
        "folder, or make an empty one to have every host join again",
        folder));
  }
  ASSIGN_OR_RETURN(const pki::KeyPair pair, pki::Authority::Generate(now));
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  // The certificate goes last, since it says that both are there.
  RETURN_IF_ERROR(WriteFile(key_file, pair.private_key));
  RETURN_IF_ERROR(WriteFile(certificate_file, pair.certificate));
  return pair;
}

absl::StatusOr<rpc::Endpoint> RefreshAdminContext(const std::string& path,
                                                  const std::string& address,
                                                  const std::string& ca_certificate,
                                                  const Api& api) {
  const rpc::Endpoint stored = rpc::ReadContextFile(path).value_or(rpc::Endpoint());
  rpc::Endpoint endpoint{
      .address = address, .ca_certificate = ca_certificate, .token = stored.token};
  if (const absl::Status known = api.Authenticate(stored.token).status(); !known.ok()) {
    if (!absl::IsUnauthenticated(known)) return known;
    RETURN_IF_ERROR(api.Act("server", [&](Call& call) -> absl::Status {
      v1::Token token;
      token.set_name("admin");
      token.set_role(v1::ROLE_ADMIN);
      token.set_creator(call.actor);
      ASSIGN_OR_RETURN(endpoint.token, AddToken(call.db, token, call.now));
      return call.Audit("token.create", token.id(), "admin admin, for admin.yaml");
    }));
  }
  if (endpoint.token != stored.token || address != stored.address ||
      ca_certificate != stored.ca_certificate) {
    RETURN_IF_ERROR(rpc::WriteContextFile(path, endpoint));
  }
  return endpoint;
}

}  // namespace secateur::server
