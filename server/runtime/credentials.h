#pragma once

#include <string>

#include "common/pki/certificates.h"
#include "common/rpc/client.h"

// The secrets in a server's data folder.
namespace secateur::server {

class Api;

// Reads pki/ca.pem and pki/ca-key.pem, or makes them for a new fleet or an empty pki/.
absl::StatusOr<pki::KeyPair> LoadAuthority(const std::string& data_folder, bool is_new_fleet,
                                           absl::Time now);

// Keeps the context at `path` true for a server at `address`. It gets a new admin token if it is
// missing or its token no longer works, so whoever holds the data folder is never locked out.
absl::StatusOr<rpc::Endpoint> RefreshAdminContext(const std::string& path,
                                                  const std::string& address,
                                                  const std::string& ca_certificate,
                                                  const Api& api);

}  // namespace secateur::server
