#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/status.h>
#include <absl/time/time.h>

#include "common/http/tls.h"
#include "common/pki/certificates.h"

namespace secateur::agent::proxy {

// Apple's verifier takes no certificate that lasts above 825 days.
inline constexpr absl::Duration kAuthorityLifetime = absl::Hours(820 * 24);
// How long a client is taken to run, at most.
inline constexpr absl::Duration kTimeToBecomeKnown = absl::Hours(30 * 24);

// The user name in a proxy URL whose password is an authority's id.
inline constexpr std::string_view kProxyUser = "secateur";

// A certificate authority for this host's clients, and the one certificate that it signed.
struct Authority {
  // Counts from 1, in the order in which they were made.
  int number = 0;
  std::string id;
  std::string certificate;
  std::vector<std::string> hosts;
  pki::Validity validity;
  // From then on, every running client is expected to trust it.
  absl::Time known_time;
  http::TlsContext server_tls;

  bool ValidAt(absl::Time now) const { return validity.from <= now && now < validity.to; }
};

// To read a client's requests to its vendor, the agent needs a certificate for the vendor's host
// that the client trusts. A client reads its roots once, when it starts, and no key is kept that
// could sign more. So each new host and each renewal takes a new authority, which is published at
// once, and used only for clients that know it. A client says which it knows by an id in its proxy
// URL; one that does not say is taken to know those that are 30 days old. No client is shown a
// certificate that it cannot be expected to trust: its bytes are tunnelled.
//
// A value, whose copies share nothing that changes. Load and Cover block on disk.
class Authorities {
 public:
  // Passes over a damaged file, with an error in the log. With no folder there are never any.
  static Authorities Load(const std::string& data_folder);

  // Makes another if one of `hosts` has none, or none for much longer. Updates RootsFile.
  absl::Status Cover(const std::set<std::string>& hosts, absl::Time now);

  // The oldest that is valid for `host`, since most clients know that one. May be null.
  const Authority* For(std::string_view host, absl::Time now) const;

  // `told_id` is the newest authority that the client says it was given, if it says.
  // Text that cannot be an id says nothing.
  bool ClientKnows(const Authority& authority, std::string_view told_id, absl::Time now) const;
  std::string_view NewestId() const;

  // The certificates of all that are valid, as PEM text.
  std::string Roots(absl::Time now) const;

 private:
  absl::Status Make(const std::set<std::string>& hosts, absl::Time now);

  std::string data_folder_;
  // The oldest first.
  std::vector<Authority> all_;
  // Of the files, damaged ones included.
  int last_number_ = 0;
};

// Where the roots are kept for clients to read.
std::string RootsFile(const std::string& data_folder);

}  // namespace secateur::agent::proxy
