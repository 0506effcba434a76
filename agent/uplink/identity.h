#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "secateur/v1/link.pb.h"

// The file that makes an agent the host that it is.
namespace secateur::agent {

// NOT_FOUND if there is none.
absl::StatusOr<v1::Identity> ReadIdentity(const std::string& data_folder);
absl::Status WriteIdentity(const std::string& data_folder, const v1::Identity& identity);

// The stored identity, unless it is for another authority than `ca_certificate`, which may be
// empty; otherwise a new key. That is stored before it is used, so that a crash spends no second
// token use.
absl::StatusOr<v1::Identity> EstablishIdentity(const std::string& data_folder,
                                               const std::string& ca_certificate);

}  // namespace secateur::agent
