#include "agent/uplink/identity.h"

#include "agent/uplink/uplink.h"
#include "common/base/status.h"
#include "common/pki/certificates.h"
#include "common/protos/schema.h"
#include "common/system/files.h"
#include "common/system/log.h"

namespace secateur::agent {
namespace {

std::string IdentityPath(const std::string& data_folder) { return data_folder + "/identity"; }

}  // namespace

absl::StatusOr<v1::Identity> ReadIdentity(const std::string& data_folder) {
  const std::string path = IdentityPath(data_folder);
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  v1::Identity identity;
  if (rpc::Parse(bytes, identity).ok() && !identity.private_key().empty()) return identity;
  return absl::DataLossError(path + " is damaged; delete it and join again with --token");
}

absl::Status WriteIdentity(const std::string& data_folder, const v1::Identity& identity) {
  return WriteFile(IdentityPath(data_folder), identity.SerializeAsString());
}

absl::StatusOr<v1::Identity> EstablishIdentity(const std::string& data_folder,
                                               const std::string& ca_certificate) {
  absl::StatusOr<v1::Identity> stored = ReadIdentity(data_folder);
  if (ca_certificate.empty()) {
    if (!absl::IsNotFound(stored.status())) return stored;
    return Invalid(
        "this agent has not joined a fleet yet: give it a token from `secateur tokens create`, "
        "with "
        "--token, --token-file or SECATEUR_JOIN_TOKEN");
  }
  if (stored.ok() && stored->ca_certificate() == ca_certificate) return stored;
  if (stored.ok())
    log::Warning("the token belongs to another fleet, so this host joins that fleet");
  if (!stored.ok() && !absl::IsNotFound(stored.status()) && !absl::IsDataLoss(stored.status())) {
    return stored;
  }
  v1::Identity identity;
  identity.set_ca_certificate(ca_certificate);
  ASSIGN_OR_RETURN(*identity.mutable_private_key(), pki::GenerateKey());
  RETURN_IF_ERROR(WriteIdentity(data_folder, identity));
  return identity;
}

bool IsEnrolled(const std::string& data_folder, const std::string& ca_certificate) {
  const absl::StatusOr<v1::Identity> identity = ReadIdentity(data_folder);
  return identity.ok() && !identity->certificate().empty() &&
         (ca_certificate.empty() || identity->ca_certificate() == ca_certificate);
}

}  // namespace secateur::agent
