#pragma once

#include <optional>
#include <string>

#include "common/base/clock.h"
#include "common/pki/certificates.h"
#include "common/sql/database.h"
#include "secateur/v1/link.pb.h"
#include "server/store/hosts.h"

namespace secateur::server {

// Turns join tokens into hosts, and hosts' keys into certificates. Thread-safe; calls block.
class Enrolment {
 public:
  // Copies of one disk that may split off from the host that first had it.
  static constexpr size_t kMaxClones = 10'000;

  // `database` is borrowed.
  Enrolment(sql::Database& database, pki::Authority authority, absl::Duration certificate_lifetime,
            Clock clock)
      : database_(database),
        authority_(std::move(authority)),
        certificate_lifetime_(certificate_lifetime),
        clock_(std::move(clock)) {}

  // `caller` is the verified client certificate, if there is one. PERMISSION_DENIED says why this
  // key may not join.
  absl::StatusOr<v1::EnrollResponse> Enroll(
      const v1::EnrollRequest& request, const std::optional<pki::HostCertificate>& caller) const;

 private:
  sql::Database& database_;
  const pki::Authority authority_;
  const absl::Duration certificate_lifetime_;
  const Clock clock_;
};

// The host that a verified certificate names. One that the database lacks joined after the backup
// that it was restored from, and is added again. UNAUTHENTICATED if the certificate has expired,
// and PERMISSION_DENIED if the host is revoked, or is older than the database.
absl::StatusOr<Host> AdmitHost(sql::Connection& db, const pki::HostCertificate& certificate,
                               const std::string& hostname, absl::Time now);

// `hostname` in the characters that a selector can name.
std::string PlainHostname(std::string_view hostname);

}  // namespace secateur::server
