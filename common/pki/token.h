#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

// A secret is `sct_ID_RANDOM`, and is all of an operator's token. A join token is a secret, a dot,
// and the fleet's CA certificate.
namespace secateur::pki {

std::string MakeSecret();
// The same secret for the same `seed`, which must itself be secret.
std::string DeriveSecret(std::string_view seed);

// The ID of a secret or a join token; empty if `text` is neither. It is safe to show.
std::string_view TokenIdOf(std::string_view text);

struct JoinToken {
  std::string secret;
  // PEM.
  std::string ca_certificate;
};

absl::StatusOr<std::string> FormatJoinToken(const JoinToken& token);

// White space does not count, since mail and editors wrap long lines. An error never repeats
// `text`.
absl::StatusOr<JoinToken> ParseJoinToken(std::string_view text);

}  // namespace secateur::pki
