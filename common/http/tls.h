#pragma once

#include <memory>
#include <string>

#include <absl/status/statusor.h>

struct ssl_ctx_st;

namespace secateur::http {

// PEM text, not paths.
struct TlsIdentity {
  // The leaf first.
  std::string certificate_chain;
  std::string private_key;
};

// Settings for TLS 1.2 and later, which any number of threads may share.
using TlsContext = std::shared_ptr<ssl_ctx_st>;

absl::StatusOr<TlsContext> ServerTlsContext(const TlsIdentity& identity);

// Trusts the system's roots (OpenSSL's SSL_CERT_FILE and SSL_CERT_DIR move them), and those in the
// PEM text `extra_roots`.
absl::StatusOr<TlsContext> ClientTlsContext(const std::string& extra_roots);

// Why this thread's last OpenSSL call failed. Empties its queue of errors.
std::string TakeTlsError();

}  // namespace secateur::http
