#include "server/signon/id_token.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#ifndef SECATEUR_WITHOUT_CJOSE
#include <cjose/cjose.h>
#endif

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::signon {
namespace {

namespace json = boost::json;

// The provider's clock and ours may differ by this much.
constexpr double kSkewSeconds = 60;

absl::Status Refusal(std::string_view cause) {
  return absl::UnauthenticatedError(fmt::format("the identity provider's token {}", cause));
}

#ifdef SECATEUR_WITHOUT_CJOSE
absl::StatusOr<json::object> SignedClaims(std::string_view, const json::object&) {
  return Refusal("cannot be checked by a build without cjose");
}
#else
// Not `none`, and no HMAC, whose secret would be a published key.
constexpr std::array<std::string_view, 9> kAlgorithms = {
    "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512"};

using Jws = std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)>;
using Jwk = std::unique_ptr<cjose_jwk_t, decltype(&cjose_jwk_release)>;

Jws Import(std::string_view token) {
  return {cjose_jws_import(token.data(), token.size(), nullptr), cjose_jws_release};
}

std::string HeaderOf(const Jws& jws, const char* name) {
  const char* value = cjose_header_get(cjose_jws_get_protected(jws.get()), name, nullptr);
  return value != nullptr ? value : "";
}

// Nothing unless `key` has signed it.
std::optional<std::string> PayloadSignedBy(std::string_view token, const json::object& key) {
  const std::string text = json::serialize(key);
  const Jwk jwk(cjose_jwk_import(text.data(), text.size(), nullptr), cjose_jwk_release);
  const Jws jws = Import(token);
  uint8_t* payload = nullptr;
  size_t size = 0;
  if (!jwk || !jws || !cjose_jws_verify(jws.get(), jwk.get(), nullptr) ||
      !cjose_jws_get_plaintext(jws.get(), &payload, &size, nullptr)) {
    return std::nullopt;
  }
  return std::string(payload, payload + size);
}

absl::StatusOr<json::object> SignedClaims(std::string_view token, const json::object& key_set) {
  const Jws jws = Import(token);
  if (!jws) return Refusal("is not a signed JSON Web Token");
  const std::string algorithm = HeaderOf(jws, CJOSE_HDR_ALG);
  if (std::ranges::find(kAlgorithms, algorithm) == kAlgorithms.end()) {
    return Refusal(fmt::format("is signed by {}; have it use RS256", Printable(algorithm)));
  }
  const std::string id = HeaderOf(jws, CJOSE_HDR_KID);
  const json::value* keys = key_set.if_contains("keys");
  for (const json::value& each : keys && keys->is_array() ? keys->get_array() : json::array()) {
    const json::object* key = each.if_object();
    if (key == nullptr || TextOf(*key, "use") == "enc" ||
        TextOf(*key, "kty") != (algorithm.starts_with("ES") ? "EC" : "RSA") ||
        (!id.empty() && TextOf(*key, "kid") != id)) {
      continue;
    }
    if (const auto payload = PayloadSignedBy(token, *key)) return ParseObject(*payload);
  }
  return Refusal("is not signed by any of its published keys");
}
#endif

std::optional<double> SecondsOf(const json::object& claims, std::string_view name) {
  const json::value* value = claims.if_contains(name);
  if (value == nullptr || !value->is_number()) return std::nullopt;
  return value->to_number<double>();
}

}  // namespace

absl::StatusOr<json::object> VerifyIdToken(std::string_view token, const json::object& key_set,
                                           const Expected& expected) {
  ASSIGN_OR_RETURN(json::object claims, SignedClaims(token, key_set));
  if (TextOf(claims, "iss") != expected.issuer) return Refusal("names another issuer");
  const std::vector<std::string> audience = TextsOf(claims, "aud");
  const bool needs_party = audience.size() > 1 || claims.contains("azp");
  if (std::ranges::find(audience, expected.client_id) == audience.end() ||
      (needs_party && TextOf(claims, "azp") != expected.client_id)) {
    return Refusal("is for another audience");
  }
  const auto now = static_cast<double>(absl::ToUnixSeconds(expected.now));
  if (SecondsOf(claims, "exp").value_or(0) + kSkewSeconds <= now) {
    return Refusal("has expired; check the server's clock");
  }
  if (SecondsOf(claims, "nbf").value_or(0) - kSkewSeconds > now) {
    return Refusal("is not valid yet; check the server's clock");
  }
  if (TextOf(claims, "nonce") != expected.nonce) return Refusal("has another sign-on's nonce");
  if (TextOf(claims, "sub").empty()) return Refusal("names nobody");
  return claims;
}

json::object ParseObject(std::string_view text) {
  boost::system::error_code error;
  json::value value = json::parse(text, error);
  return value.is_object() ? std::move(value.get_object()) : json::object();
}

std::string TextOf(const json::object& object, std::string_view name) {
  const json::value* value = object.if_contains(name);
  return value != nullptr && value->is_string() ? std::string(value->get_string()) : "";
}

std::vector<std::string> TextsOf(const json::object& object, std::string_view name) {
  const json::value* value = object.if_contains(name);
  if (value == nullptr) return {};
  std::vector<std::string> texts;
  for (const json::value& each : value->is_array() ? value->get_array() : json::array(1, *value)) {
    if (each.is_string()) texts.emplace_back(each.get_string());
  }
  return texts;
}

}  // namespace secateur::signon
