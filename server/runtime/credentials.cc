#include "server/runtime/credentials.h"

#include <filesystem>

#include "common/pki/secrets.h"
#include "common/rpc/context_file.h"
#include "common/system/files.h"
#include "server/admin/api.h"
#include "server/store/access.h"
#include "server/store/hosts.h"
#include "server/store/revocations.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

absl::StatusOr<std::string> AdminSecret(Call& call, std::string_view shared_secret) {
  std::string secret = pki::MakeSecret();
  // Each revocation moves all replicas on to the next of one series.
  for (int number = 1; !shared_secret.empty(); ++number) {
    secret = pki::DeriveSecret(fmt::format("admin.yaml {} {}", number, shared_secret));
    ASSIGN_OR_RETURN(const auto known, FindToken(call.db, pki::TokenIdOf(secret)));
    if (!known) break;
    if (IsLive(*known, call.now)) return secret;
  }
  v1::Token token;
  token.set_name("admin");
  token.set_role(v1::ROLE_ADMIN);
  token.set_creator(call.actor);
  RETURN_IF_ERROR(AddToken(call.db, token, call.now, secret).status());
  RETURN_IF_ERROR(call.Audit("token.create", token.id(), "admin admin, for admin.yaml"));
  return secret;
}

// Exists from the making of an authority until a server has first run with it.
std::string NewFleetMark(const std::string& data_folder) { return data_folder + "/new-fleet"; }

}  // namespace

absl::Status RefuseToForgetFleet(const std::string& data_folder, sql::Engine engine) {
  std::error_code absent;
  const auto has = [&](const char* file) {
    return std::filesystem::exists(data_folder + file, absent);
  };
  // A new replica is given a copy of pki/, so there only admin.yaml shows an earlier start.
  const bool is_replica = engine == sql::Engine::kPostgres;
  if (!has("/pki/ca.pem") || std::filesystem::exists(NewFleetMark(data_folder), absent) ||
      (is_replica && !has("/admin.yaml"))) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(fmt::format(
      "{1}, but {0}/pki is that of a fleet, whose hosts would lose their lists; {2}restore a "
      "backup (\"Restoring\" in the manual's operations page), or move {0} away to start a new "
      "fleet that every host must join again",
      data_folder,
      is_replica ? "the database is empty" : data_folder + "/server.db is missing or empty",
      is_replica ? "check the URL, " : "give --database if this is a replica, "));
}

void NoteFleetHasRun(const std::string& data_folder) {
  std::error_code absent;
  std::filesystem::remove(NewFleetMark(data_folder), absent);
}

absl::StatusOr<std::unique_ptr<FileLock>> LockFolder(const std::string& data_folder) {
  RETURN_IF_ERROR(MakePrivateFolder(data_folder));
  absl::StatusOr<std::unique_ptr<FileLock>> lock = FileLock::Take(data_folder + "/server.lock");
  if (!absl::IsAlreadyExists(lock.status())) return lock;
  return absl::AlreadyExistsError(fmt::format(
      "a server is running on {} already; stop it, or name another --data", data_folder));
}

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
  ASSIGN_OR_RETURN(pki::KeyPair pair, pki::Authority::Generate(now));
  RETURN_IF_ERROR(MakePrivateFolder(folder));
  if (is_new_fleet) {
    std::filesystem::remove(RevocationsPath(data_folder), missing);
    RETURN_IF_ERROR(WriteFile(NewFleetMark(data_folder), ""));
  }
  // The certificate goes last, since it says that both are there.
  RETURN_IF_ERROR(WriteFile(key_file, pair.private_key));
  RETURN_IF_ERROR(WriteFile(certificate_file, pair.certificate));
  return pair;
}

absl::StatusOr<pki::KeyPair> LoadAuthorityOf(sql::Connection& db, const std::string& data_folder,
                                             absl::Time now) {
  ASSIGN_OR_RETURN(const bool has_hosts, AnyHost(db));
  if (db.engine() == sql::Engine::kSqlite) return LoadAuthority(data_folder, !has_hosts, now);

  ASSIGN_OR_RETURN(const std::string wanted, GetAuthority(db));
  const auto refuse = [&](std::string_view fault) {
    return absl::FailedPreconditionError(fmt::format(
        "{}/pki/ca.pem {}; give this replica a copy of the pki folder that the others have",
        data_folder, fault));
  };
  if (!wanted.empty() && absl::IsNotFound(ReadFile(data_folder + "/pki/ca.pem").status())) {
    return refuse("is missing");
  }
  ASSIGN_OR_RETURN(pki::KeyPair pair, LoadAuthority(data_folder, !has_hosts, now));
  RETURN_IF_ERROR(Within(data_folder + "/pki", pki::Authority::Load(pair).status()));
  ASSIGN_OR_RETURN(const std::string der, pki::CertificateToDer(pair.certificate));
  if (wanted.empty()) {
    RETURN_IF_ERROR(SetAuthority(db, pki::Sha256(der)));
  } else if (wanted != pki::Sha256(der)) {
    return refuse("is not the authority of the fleet in this database");
  }
  return pair;
}

absl::StatusOr<rpc::Endpoint> RefreshAdminContext(const std::string& path,
                                                  const std::string& address,
                                                  const std::string& ca_certificate,
                                                  std::string_view shared_secret, const Api& api) {
  const rpc::Endpoint stored = rpc::ReadContextFile(path).value_or(rpc::Endpoint());
  rpc::Endpoint endpoint{
      .address = address, .ca_certificate = ca_certificate, .token = stored.token};
  if (absl::Status known = api.Authenticate(stored.token).status(); !known.ok()) {
    if (!absl::IsUnauthenticated(known)) return known;
    RETURN_IF_ERROR(api.Act("server", [&](Call& call) -> absl::Status {
      ASSIGN_OR_RETURN(endpoint.token, AdminSecret(call, shared_secret));
      return absl::OkStatus();
    }));
  }
  if (endpoint.token != stored.token || address != stored.address ||
      ca_certificate != stored.ca_certificate) {
    RETURN_IF_ERROR(rpc::WriteContextFile(path, endpoint));
  }
  return endpoint;
}

}  // namespace secateur::server
