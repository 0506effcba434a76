#include "common/http/tls.h"

#include <vector>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include "common/base/status.h"

namespace secateur::http {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

Bio Open(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

std::vector<Certificate> ReadCertificates(const std::string& pem) {
  const Bio bio = Open(pem);
  std::vector<Certificate> certificates;
  while (X509* certificate = PEM_read_bio_X509(bio.get(), nullptr, nullptr, nullptr)) {
    certificates.emplace_back(certificate, X509_free);
  }
  ERR_clear_error();
  return certificates;
}

TlsContext NewContext(const SSL_METHOD* method) {
  TlsContext context(SSL_CTX_new(method), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  // HTTP's own framing tells a truncated message from a whole one.
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS);
  // One system call for a record, in place of one for its header and one for the rest.
  SSL_CTX_set_read_ahead(context.get(), 1);
  return context;
}

}  // namespace

absl::StatusOr<TlsContext> ServerTlsContext(const TlsIdentity& identity) {
  TlsContext context = NewContext(TLS_server_method());
  const std::vector<Certificate> chain = ReadCertificates(identity.certificate_chain);
  if (chain.empty()) return Invalid("the TLS certificate is not in PEM form");
  // The empty passphrase keeps OpenSSL from asking for one on the terminal.
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(Open(identity.private_key).get(), nullptr, nullptr,
                              const_cast<char*>("")),
      EVP_PKEY_free);
  if (!key) return Invalid("the TLS key is not an unencrypted PEM key: {}", TakeTlsError());
  if (SSL_CTX_use_cert_and_key(context.get(), chain[0].get(), key.get(), nullptr, 1) != 1) {
    return Invalid("the TLS certificate cannot be used with that key: {}", TakeTlsError());
  }
  // A large request then takes a system call for four records, not for each.
  SSL_CTX_set_default_read_buffer_len(context.get(), size_t{4} * SSL3_RT_MAX_PACKET_SIZE);
  for (size_t i = 1; i < chain.size(); ++i) SSL_CTX_add1_chain_cert(context.get(), chain[i].get());
  return context;
}

absl::StatusOr<TlsContext> ClientTlsContext(const std::string& extra_roots) {
  TlsContext context = NewContext(TLS_client_method());
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_default_verify_paths(context.get());
  const std::vector<Certificate> roots = ReadCertificates(extra_roots);
  if (roots.empty() && !extra_roots.empty()) return Invalid("the CA file has no PEM certificate");
  for (const Certificate& root : roots) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), root.get());
  }
  return context;
}

std::string TakeTlsError() {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "the connection was closed";
}

}  // namespace secateur::http
