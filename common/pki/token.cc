#include "common/pki/token.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/pki/certificates.h"
#include "common/pki/secrets.h"

namespace secateur::pki {
namespace {

constexpr std::string_view kPrefix = "sct_";
constexpr size_t kIdBytes = 6;
constexpr size_t kRandomBytes = 20;

}  // namespace

std::string MakeSecret() {
  return fmt::format("{}{}_{}", kPrefix, RandomHex(kIdBytes), RandomHex(kRandomBytes));
}

std::string DeriveSecret(std::string_view seed) {
  const std::string digest = Sha256(seed);
  return fmt::format("{}{}_{}", kPrefix, digest.substr(0, 2 * kIdBytes),
                     digest.substr(2 * kIdBytes, 2 * kRandomBytes));
}

std::string_view TokenIdOf(std::string_view text) {
  return text.starts_with(kPrefix) ? text.substr(kPrefix.size(), 2 * kIdBytes) : "";
}

absl::StatusOr<std::string> FormatJoinToken(const JoinToken& token) {
  ASSIGN_OR_RETURN(const std::string der, CertificateToDer(token.ca_certificate));
  return token.secret + "." + absl::WebSafeBase64Escape(der);
}

absl::StatusOr<JoinToken> ParseJoinToken(std::string_view text) {
  std::string packed(WithoutByteOrderMark(text));
  std::erase_if(packed, absl::ascii_isspace);
  if (TokenIdOf(packed).empty()) {
    return Invalid("a join token starts with {}; `secateur tokens create` makes one", kPrefix);
  }
  const size_t dot = packed.find('.');
  if (dot == std::string::npos) {
    return Invalid(
        "that is an operator's token, or a join token cut short; `secateur tokens create` without "
        "--role makes a join token");
  }
  std::string der;
  absl::WebSafeBase64Unescape(packed.substr(dot + 1), &der);
  absl::StatusOr<std::string> certificate = CertificateFromDer(der);
  if (!certificate.ok()) return Invalid("the join token is cut short or altered; copy it again");
  return JoinToken{.secret = packed.substr(0, dot), .ca_certificate = *std::move(certificate)};
}

}  // namespace secateur::pki
