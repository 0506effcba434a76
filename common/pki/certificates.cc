#include "common/pki/certificates.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <set>

#include <absl/strings/ascii.h>
#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/pki/secrets.h"

namespace secateur::pki {
namespace {

constexpr absl::Duration kAuthorityLifetime = absl::Hours(30 * 365 * 24);
// Only servers judge a host's certificate, and their clocks are near each other.
constexpr absl::Duration kHostBackdating = absl::Hours(1);
constexpr size_t kHostIdDigits = 32;
constexpr size_t kMaxRequestBytes = 4096;

struct Free {
  void operator()(BIO* bio) const { BIO_free(bio); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(X509* certificate) const { X509_free(certificate); }
  void operator()(X509_REQ* request) const { X509_REQ_free(request); }
  void operator()(X509_EXTENSION* extension) const { X509_EXTENSION_free(extension); }
  void operator()(ASN1_OCTET_STRING* text) const { ASN1_OCTET_STRING_free(text); }
  void operator()(NAME_CONSTRAINTS* constraints) const { NAME_CONSTRAINTS_free(constraints); }
};
template <typename T>
using Owned = std::unique_ptr<T, Free>;

absl::Status Failure(std::string_view what) {
  const char* reason = ERR_reason_error_string(ERR_peek_error());
  ERR_clear_error();
  return reason != nullptr ? Invalid("{}: {}", what, reason) : Invalid("{}", what);
}

template <typename T>
absl::StatusOr<Owned<T>> FromPem(const std::string& pem,
                                 T* (*read)(BIO*, T**, pem_password_cb*, void*),
                                 std::string_view what) {
  const Owned<BIO> bio(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  // Without a callback of ours, OpenSSL would ask the terminal for an encrypted block's password.
  Owned<T> object(read(bio.get(), nullptr, [](char*, int, int, void*) { return -1; }, nullptr));
  if (!object) return Failure(fmt::format("not a PEM {}", what));
  return object;
}

absl::StatusOr<std::string> Written(auto write) {
  const Owned<BIO> bio(BIO_new(BIO_s_mem()));
  if (write(bio.get()) != 1) return Failure("cannot encode a key or certificate");
  char* data = nullptr;
  const auto size = BIO_get_mem_data(bio.get(), &data);
  return std::string(data, size);
}

absl::StatusOr<std::string> ToPem(X509* certificate) {
  return Written([&](BIO* bio) { return PEM_write_bio_X509(bio, certificate); });
}

absl::StatusOr<Owned<EVP_PKEY>> ReadKey(const std::string& pem) {
  return FromPem(pem, PEM_read_bio_PrivateKey, "private key");
}

absl::StatusOr<Owned<X509>> ReadCertificate(const std::string& pem) {
  return FromPem(pem, PEM_read_bio_X509, "certificate");
}

absl::StatusOr<Owned<X509_REQ>> ReadRequest(const std::string& pem) {
  if (pem.size() > kMaxRequestBytes) return Invalid("the certificate request is too long");
  return FromPem(pem, PEM_read_bio_X509_REQ, "certificate request");
}

absl::Time TimeOf(const ASN1_TIME* time) {
  std::tm fields{};
  ASN1_TIME_to_tm(time, &fields);
  return absl::FromTM(fields, absl::UTCTimeZone());
}

std::string SubjectField(const X509* certificate, int field) {
  char text[128] = "";
  X509_NAME_get_text_by_NID(X509_get_subject_name(certificate), field, text, sizeof text);
  return text;
}

struct Draft {
  EVP_PKEY* key = nullptr;
  std::vector<std::pair<int, std::string>> subject;
  // By default long past, so that a host whose clock is behind still accepts it.
  absl::Time from = absl::UnixEpoch();
  absl::Time to;
  std::vector<std::pair<int, std::string>> extensions;
};

// A null `issuer` makes it self-signed.
absl::StatusOr<std::string> Sign(Draft draft, X509* issuer, EVP_PKEY* issuer_key) {
  const Owned<X509> owned(X509_new());
  X509* const made = owned.get();
  if (issuer == nullptr) issuer = made;
  bool ok = X509_set_version(made, X509_VERSION_3) && X509_set_pubkey(made, draft.key) &&
            ASN1_INTEGER_set_int64(X509_get_serialNumber(made), RandomPositive()) &&
            ASN1_TIME_set(X509_getm_notBefore(made), absl::ToTimeT(draft.from)) &&
            ASN1_TIME_set(X509_getm_notAfter(made), absl::ToTimeT(draft.to));
  for (const auto& [field, text] : draft.subject) {
    ok = ok && X509_NAME_add_entry_by_NID(X509_get_subject_name(made), field, MBSTRING_UTF8,
                                          reinterpret_cast<const unsigned char*>(text.c_str()), -1,
                                          -1, 0);
  }
  ok = ok && X509_set_issuer_name(made, X509_get_subject_name(issuer));
  draft.extensions.emplace_back(NID_subject_key_identifier, "hash");
  draft.extensions.emplace_back(NID_authority_key_identifier, "keyid:always");
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  for (const auto& [field, text] : draft.extensions) {
    const Owned<X509_EXTENSION> extension(
        X509V3_EXT_conf_nid(nullptr, &context, field, text.c_str()));
    ok = ok && extension && X509_add_ext(made, extension.get(), -1);
  }
  if (!ok || X509_sign(made, issuer_key, EVP_sha256()) == 0) {
    return Failure("cannot make a certificate");
  }
  return ToPem(made);
}

std::vector<std::pair<int, std::string>> LeafExtensions(const char* purpose) {
  return {{NID_basic_constraints, "critical,CA:FALSE"},
          {NID_key_usage, "critical,digitalSignature"},
          {NID_ext_key_usage, purpose}};
}

absl::StatusOr<std::string> AlternativeName(const std::string& name) {
  if (Owned<ASN1_OCTET_STRING>(a2i_IPADDRESS(name.c_str()))) return "IP:" + name;
  if (!name.empty() && std::ranges::all_of(name, [](char c) {
        return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_' || c == '*';
      })) {
    return "DNS:" + name;
  }
  return Invalid("`{}` is neither a DNS name nor an address; leave out any scheme and port",
                 Printable(name));
}

// A kind of name that constraints do not mention is unconstrained. So this one, which no server can
// have, is permitted where no other DNS name is.
constexpr std::string_view kNoDomain = "invalid";

// In OpenSSL's notation, for names that AlternativeName has made.
std::string Constraints(const std::vector<std::string>& alternatives) {
  std::string text = "critical";
  for (const std::string& name : alternatives) {
    text += ",permitted;" + name;
    if (!name.starts_with("IP:")) continue;
    const bool v4 = name.find(':', 3) == std::string::npos;
    text += v4 ? "/255.255.255.255" : "/ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff";
  }
  if (text.find(";DNS:") == std::string::npos) text += fmt::format(",permitted;DNS:{}", kNoDomain);
  if (text.find(";IP:") == std::string::npos) {
    text += ",excluded;IP:0.0.0.0/0.0.0.0,excluded;IP:0:0:0:0:0:0:0:0/0:0:0:0:0:0:0:0";
  }
  return text;
}

// The subtrees of one kind. An address is followed by its mask.
std::vector<std::string> Subtrees(const STACK_OF(GENERAL_SUBTREE) * subtrees, int kind) {
  std::vector<std::string> found;
  for (int i = 0; i < sk_GENERAL_SUBTREE_num(subtrees); ++i) {
    const GENERAL_NAME* name = sk_GENERAL_SUBTREE_value(subtrees, i)->base;
    if (name->type != kind) continue;
    const ASN1_STRING* text = kind == GEN_DNS ? name->d.dNSName : name->d.iPAddress;
    found.emplace_back(reinterpret_cast<const char*>(ASN1_STRING_get0_data(text)),
                       ASN1_STRING_length(text));
  }
  return found;
}

absl::Status AddConstrainedNames(const X509* authority, std::set<std::string>& names) {
  absl::Status loose = Invalid("the authority is not constrained to a list of names");
  int critical = 0;
  const Owned<NAME_CONSTRAINTS> constraints(static_cast<NAME_CONSTRAINTS*>(
      X509_get_ext_d2i(authority, NID_name_constraints, &critical, nullptr)));
  if (!constraints || critical != 1) return loose;

  const std::vector<std::string> domains = Subtrees(constraints->permittedSubtrees, GEN_DNS);
  if (domains.empty() || std::ranges::count(domains, "") > 0) return loose;
  names.insert(domains.begin(), domains.end());
  names.erase(std::string(kNoDomain));

  const std::vector<std::string> ranges = Subtrees(constraints->permittedSubtrees, GEN_IPADD);
  const std::vector<std::string> excluded = Subtrees(constraints->excludedSubtrees, GEN_IPADD);
  const auto excludes_all = [&](size_t address_bytes) {
    return std::ranges::count(excluded, std::string(2 * address_bytes, '\0')) > 0;
  };
  if (ranges.empty() && !(excludes_all(sizeof(in_addr)) && excludes_all(sizeof(in6_addr)))) {
    return loose;
  }
  for (const std::string& range : ranges) {
    const size_t size = range.size() / 2;
    if ((size != sizeof(in_addr) && size != sizeof(in6_addr)) ||
        range.find_first_not_of('\xff', size) != std::string::npos) {
      return loose;
    }
    std::array<char, INET6_ADDRSTRLEN> text{};
    inet_ntop(size == sizeof(in_addr) ? AF_INET : AF_INET6, range.data(), text.data(), text.size());
    names.insert(text.data());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> GenerateKey() {
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  if (!key) return Failure("cannot generate a key");
  return Written([&](BIO* bio) {
    return PEM_write_bio_PrivateKey(bio, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

absl::StatusOr<std::string> MakeRequest(const std::string& private_key) {
  ASSIGN_OR_RETURN(const Owned<EVP_PKEY> key, ReadKey(private_key));
  const Owned<X509_REQ> request(X509_REQ_new());
  if (X509_REQ_set_pubkey(request.get(), key.get()) != 1 ||
      X509_REQ_sign(request.get(), key.get(), EVP_sha256()) == 0) {
    return Failure("cannot make a certificate request");
  }
  return Written([&](BIO* bio) { return PEM_write_bio_X509_REQ(bio, request.get()); });
}

absl::StatusOr<std::string> HostIdOf(const std::string& request) {
  ASSIGN_OR_RETURN(const Owned<X509_REQ> parsed, ReadRequest(request));
  EVP_PKEY* const key = X509_REQ_get0_pubkey(parsed.get());
  char curve[32] = "";
  if (key == nullptr || EVP_PKEY_get_group_name(key, curve, sizeof curve, nullptr) != 1 ||
      std::string_view(curve) != SN_X9_62_prime256v1) {
    return Failure("a host's key must be P-256");
  }
  if (X509_REQ_verify(parsed.get(), key) != 1) return Failure("the request's signature is wrong");
  ASSIGN_OR_RETURN(const std::string der, Written([&](BIO* bio) {
                     return i2d_X509_PUBKEY_bio(bio, X509_REQ_get_X509_PUBKEY(parsed.get()));
                   }));
  return Sha256(der).substr(0, kHostIdDigits);
}

absl::StatusOr<HostCertificate> ReadHostCertificate(const std::string& certificate) {
  ASSIGN_OR_RETURN(const Owned<X509> parsed, ReadCertificate(certificate));
  return HostCertificate{.host_id = SubjectField(parsed.get(), NID_commonName),
                         .token_id = SubjectField(parsed.get(), NID_organizationalUnitName),
                         .issue_time = TimeOf(X509_get0_notBefore(parsed.get())) + kHostBackdating,
                         .expire_time = TimeOf(X509_get0_notAfter(parsed.get()))};
}

absl::StatusOr<std::string> CertificateToDer(const std::string& certificate) {
  ASSIGN_OR_RETURN(const Owned<X509> parsed, ReadCertificate(certificate));
  return Written([&](BIO* bio) { return i2d_X509_bio(bio, parsed.get()); });
}

absl::StatusOr<std::string> CertificateFromDer(std::string_view der) {
  const Owned<BIO> bio(BIO_new_mem_buf(der.data(), static_cast<int>(der.size())));
  const Owned<X509> parsed(d2i_X509_bio(bio.get(), nullptr));
  if (!parsed || X509_verify(parsed.get(), X509_get0_pubkey(parsed.get())) != 1) {
    return Failure("not a self-signed certificate");
  }
  return ToPem(parsed.get());
}

absl::StatusOr<SpentAuthority> MakeSpentAuthority(const std::vector<std::string>& names,
                                                  absl::Time from, absl::Time to) {
  std::vector<std::string> alternatives;
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(alternatives.emplace_back(), AlternativeName(name));
  }
  // It is never encoded, and OpenSSL wipes it when it is freed.
  const Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  if (!key) return Failure("cannot generate a key");
  SpentAuthority made;
  const Draft authority{.key = key.get(),
                        .subject = {{NID_commonName, "secateur agent " + RandomHex(4)}},
                        .from = from,
                        .to = to,
                        .extensions = {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                       {NID_key_usage, "critical,keyCertSign"},
                                       {NID_name_constraints, Constraints(alternatives)}}};
  ASSIGN_OR_RETURN(made.certificate, Sign(authority, nullptr, key.get()));
  ASSIGN_OR_RETURN(const Owned<X509> issuer, ReadCertificate(made.certificate));

  ASSIGN_OR_RETURN(made.server.private_key, GenerateKey());
  ASSIGN_OR_RETURN(const Owned<EVP_PKEY> server_key, ReadKey(made.server.private_key));
  Draft server{.key = server_key.get(),
               .subject = {{NID_organizationName, "secateur agent"}},
               .from = from,
               .to = to,
               .extensions = LeafExtensions("serverAuth")};
  server.extensions.emplace_back(NID_subject_alt_name, Join(alternatives, ","));
  ASSIGN_OR_RETURN(made.server.certificate, Sign(server, issuer.get(), key.get()));
  return made;
}

absl::StatusOr<std::vector<std::string>> ConstrainedNames(const std::string& certificates) {
  constexpr std::string_view kOpening = "-----BEGIN ";
  size_t at = certificates.find(kOpening);
  if (at == std::string::npos) return Invalid("not a PEM certificate");
  std::set<std::string> names;
  while (at != std::string::npos) {
    // Block by block, since OpenSSL would pass over one that a client might take for a root.
    const size_t next = certificates.find(kOpening, at + 1);
    ASSIGN_OR_RETURN(const Owned<X509> parsed, ReadCertificate(certificates.substr(at, next - at)));
    RETURN_IF_ERROR(AddConstrainedNames(parsed.get(), names));
    at = next;
  }
  return std::vector<std::string>(names.begin(), names.end());
}

absl::StatusOr<Validity> ValidityOf(const std::string& certificate) {
  ASSIGN_OR_RETURN(const Owned<X509> parsed, ReadCertificate(certificate));
  return Validity{TimeOf(X509_get0_notBefore(parsed.get())),
                  TimeOf(X509_get0_notAfter(parsed.get()))};
}

struct Authority::Keys {
  Owned<X509> certificate;
  Owned<EVP_PKEY> key;
};

absl::StatusOr<KeyPair> Authority::Generate(absl::Time now) {
  KeyPair pair;
  ASSIGN_OR_RETURN(pair.private_key, GenerateKey());
  ASSIGN_OR_RETURN(const Owned<EVP_PKEY> key, ReadKey(pair.private_key));
  const Draft draft{.key = key.get(),
                    .subject = {{NID_commonName, "secateur " + RandomHex(4)}},
                    .to = now + kAuthorityLifetime,
                    .extensions = {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                   {NID_key_usage, "critical,keyCertSign"}}};
  ASSIGN_OR_RETURN(pair.certificate, Sign(draft, nullptr, key.get()));
  return pair;
}

absl::StatusOr<Authority> Authority::Load(const KeyPair& pair) {
  auto keys = std::make_shared<Keys>();
  ASSIGN_OR_RETURN(keys->certificate, ReadCertificate(pair.certificate));
  ASSIGN_OR_RETURN(keys->key, ReadKey(pair.private_key));
  if (X509_check_private_key(keys->certificate.get(), keys->key.get()) != 1) {
    return Failure("the key is not the certificate's");
  }
  Authority authority;
  authority.keys_ = std::move(keys);
  return authority;
}

absl::StatusOr<KeyPair> Authority::IssueServer(const std::vector<std::string>& names) const {
  std::string alternatives = fmt::format("DNS:{}", kServerName);
  for (const std::string& name : names) {
    ASSIGN_OR_RETURN(const std::string alternative, AlternativeName(name));
    alternatives += "," + alternative;
  }
  KeyPair pair;
  ASSIGN_OR_RETURN(pair.private_key, GenerateKey());
  ASSIGN_OR_RETURN(const Owned<EVP_PKEY> key, ReadKey(pair.private_key));
  Draft draft{.key = key.get(),
              .subject = {{NID_commonName, std::string(kServerName)}},
              .to = TimeOf(X509_get0_notAfter(keys_->certificate.get())),
              .extensions = LeafExtensions("serverAuth")};
  draft.extensions.emplace_back(NID_subject_alt_name, alternatives);
  ASSIGN_OR_RETURN(pair.certificate, Sign(draft, keys_->certificate.get(), keys_->key.get()));
  return pair;
}

absl::StatusOr<std::string> Authority::IssueHost(const std::string& request,
                                                 const HostCertificate& host) const {
  ASSIGN_OR_RETURN(const Owned<X509_REQ> parsed, ReadRequest(request));
  return Sign(
      {.key = X509_REQ_get0_pubkey(parsed.get()),
       .subject = {{NID_organizationalUnitName, host.token_id}, {NID_commonName, host.host_id}},
       .from = host.issue_time - kHostBackdating,
       .to = host.expire_time,
       .extensions = LeafExtensions("clientAuth")},
      keys_->certificate.get(), keys_->key.get());
}

}  // namespace secateur::pki
