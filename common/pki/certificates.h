#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

// The fleet's certificates, and an agent's own. Keys are P-256, and all is passed as PEM text.
namespace secateur::pki {

// The name that the server has in every fleet. The authority certifies no other server, so agents
// and operators check for this name and may reach the server at any address.
inline constexpr std::string_view kServerName = "secateur-server.internal";

struct KeyPair {
  std::string certificate;
  std::string private_key;
};

// What the authority vouches for.
struct HostCertificate {
  std::string host_id;
  std::string token_id;
  absl::Time issue_time;
  absl::Time expire_time;

  // Two thirds into its life.
  absl::Time RenewTime() const { return expire_time - (expire_time - issue_time) / 3; }
};

absl::StatusOr<std::string> GenerateKey();

// Proves that its sender holds the key.
absl::StatusOr<std::string> MakeRequest(const std::string& private_key);

// Checks the proof, and returns a digest of the key, which is the host's id.
absl::StatusOr<std::string> HostIdOf(const std::string& request);

// Reads the certificate, and does not check who signed it.
absl::StatusOr<HostCertificate> ReadHostCertificate(const std::string& certificate);

absl::StatusOr<std::string> CertificateToDer(const std::string& certificate);
absl::StatusOr<std::string> CertificateFromDer(std::string_view der);

// An authority that may vouch for a few names alone, with the one certificate that it ever signed.
// Its own key no longer exists.
struct SpentAuthority {
  std::string certificate;
  // For a server with all of those names.
  KeyPair server;
};

// `names` are DNS names or addresses. Both certificates last from `from` to `to`.
absl::StatusOr<SpentAuthority> MakeSpentAuthority(const std::vector<std::string>& names,
                                                  absl::Time from, absl::Time to);

// The names that the authorities in `certificates` may vouch for, sorted. Fails if there is none,
// or if one is not bound by critical constraints on both DNS names and addresses.
absl::StatusOr<std::vector<std::string>> ConstrainedNames(const std::string& certificates);

struct Validity {
  absl::Time from;
  absl::Time to;
};

// Of the first certificate in the text.
absl::StatusOr<Validity> ValidityOf(const std::string& certificate);

// Thread-safe, and cheap to copy.
class Authority {
 public:
  static absl::StatusOr<KeyPair> Generate(absl::Time now);
  static absl::StatusOr<Authority> Load(const KeyPair& pair);

  // For kServerName and for `names`, which are DNS names or addresses.
  absl::StatusOr<KeyPair> IssueServer(const std::vector<std::string>& names) const;

  // Certifies the key of a request that HostIdOf has checked, for use as a client alone.
  absl::StatusOr<std::string> IssueHost(const std::string& request,
                                        const HostCertificate& host) const;

 private:
  struct Keys;
  std::shared_ptr<const Keys> keys_;
};

}  // namespace secateur::pki
