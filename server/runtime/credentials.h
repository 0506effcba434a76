#pragma once

#include <string>

#include "common/pki/certificates.h"
#include "common/rpc/client.h"
#include "common/sql/connection.h"
#include "common/system/file_lock.h"

// The secrets in a server's data folder.
namespace secateur::server {

class Api;

// Makes the folder if need be, and keeps other servers off it.
absl::StatusOr<std::unique_ptr<FileLock>> LockFolder(const std::string& data_folder);

// For a database with nothing in it: FAILED_PRECONDITION if the folder has served a fleet before.
absl::Status RefuseToForgetFleet(const std::string& data_folder, sql::Engine engine);
// Call once the database has its first token.
void NoteFleetHasRun(const std::string& data_folder);

// Reads pki/ca.pem and pki/ca-key.pem, or makes them for a new fleet or an empty pki/.
absl::StatusOr<pki::KeyPair> LoadAuthority(const std::string& data_folder, bool is_new_fleet,
                                           absl::Time now);

// The same within a write transaction, for the fleet in that database. The first replica's
// authority becomes the one that every other must have.
absl::StatusOr<pki::KeyPair> LoadAuthorityOf(sql::Connection& db, const std::string& data_folder,
                                             absl::Time now);

// Keeps the context at `path` true for a server at `address`. It gets a new admin token if it is
// missing or its token no longer works, so whoever holds the data folder is never locked out.
// Servers that pass one `shared_secret` get the same token; with none it is random.
absl::StatusOr<rpc::Endpoint> RefreshAdminContext(const std::string& path,
                                                  const std::string& address,
                                                  const std::string& ca_certificate,
                                                  std::string_view shared_secret, const Api& api);

}  // namespace secateur::server
