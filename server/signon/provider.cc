#include "server/signon/provider.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>
#include <boost/algorithm/hex.hpp>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/http/message/url.h"
#include "common/pki/secrets.h"
#include "server/signon/id_token.h"

namespace secateur::signon {
namespace {

constexpr absl::Duration kMetadataLifetime = absl::Minutes(5);
constexpr std::chrono::seconds kTimeout(8);
constexpr size_t kMaxAnswerBytes = 1 << 20;
constexpr size_t kSecretBytes = 32;

std::string Derive(std::string_view purpose, const std::string& secret) {
  return pki::Sha256(fmt::format("{} {}", purpose, secret));
}

std::string Form(const http::Headers& fields) {
  std::vector<std::string> pairs;
  for (const auto& [name, value] : fields) pairs.push_back(name + "=" + http::PercentEncode(value));
  return Join(pairs, "&");
}

std::string Scopes(const Settings& settings, const boost::json::object& metadata) {
  std::vector<std::string> scopes = settings.scopes;
  if (scopes.empty()) {
    scopes = {"profile", "email"};
    // Some providers give groups only for this scope, and others refuse it.
    const std::vector<std::string> offered = TextsOf(metadata, "scopes_supported");
    if (std::ranges::count(offered, "groups") > 0) scopes.emplace_back("groups");
  }
  std::erase(scopes, "openid");
  return std::string(Trim("openid " + Join(scopes, " ")));
}

absl::Status Refused(std::string_view error, std::string_view description) {
  return absl::UnauthenticatedError(
      Printable(fmt::format("the identity provider refused: {}{}{}", error,
                            description.empty() ? "" : ", ", description)));
}

std::string NameOf(const boost::json::object& claims, const std::string& claim) {
  // Anybody could have typed an address that the provider has not checked.
  const boost::json::value* verified = claims.if_contains("email_verified");
  const bool is_unchecked =
      claim == "email" && verified != nullptr && (*verified == false || *verified == "false");
  const std::string name = is_unchecked ? "" : TextOf(claims, claim);
  return name.empty() ? TextOf(claims, "sub") : name;
}

}  // namespace

Provider::Provider(Settings settings, Clock clock)
    : settings_(std::move(settings)), clock_(std::move(clock)) {}

absl::StatusOr<Provider::Object> Provider::Ask(http::ClientRequest request) const {
  if (!IsSafeUrl(request.url)) {
    return absl::FailedPreconditionError("the identity provider names a URL that is not https");
  }
  request.connect_timeout = request.timeout = kTimeout;
  request.roots = settings_.roots;
  request.max_response_bytes = kMaxAnswerBytes;
  const absl::StatusOr<http::ClientResponse> response = http::Fetch(request);
  if (!response.ok()) {
    return absl::UnavailableError(
        fmt::format("the identity provider cannot be reached: {}", Message(response.status())));
  }
  Object answer = ParseObject(response->body);
  if (response->status == 200 && !answer.empty()) return answer;
  if (answer.contains("error") && response->status < 500) {
    return Refused(TextOf(answer, "error"), TextOf(answer, "error_description"));
  }
  return absl::UnavailableError(fmt::format("the identity provider answered {} with no JSON at {}",
                                            response->status, Printable(request.url)));
}

absl::StatusOr<Provider::Object> Provider::Discover() {
  if (const std::lock_guard lock(mutex_); clock_() < metadata_expiry_) return metadata_;
  const std::string base(absl::StripSuffix(settings_.issuer, "/"));
  ASSIGN_OR_RETURN(Object metadata, Ask({.url = base + "/.well-known/openid-configuration"}));
  if (const std::string issuer = TextOf(metadata, "issuer"); issuer != settings_.issuer) {
    return absl::FailedPreconditionError(fmt::format(
        "the identity provider calls itself {}; `issuer` must be exactly that", Printable(issuer)));
  }
  if (!IsSafeUrl(TextOf(metadata, "authorization_endpoint"))) {
    return absl::FailedPreconditionError("the identity provider's sign-in page is not https");
  }
  const std::lock_guard lock(mutex_);
  metadata_expiry_ = clock_() + kMetadataLifetime;
  return metadata_ = std::move(metadata);
}

absl::StatusOr<v1::BeginSignOnResponse> Provider::Begin(const v1::BeginSignOnRequest& request) {
  if (!IsSafeUrl(request.redirect_uri())) return Invalid("redirect_uri is https, or on loopback");
  ASSIGN_OR_RETURN(const Object metadata, Discover());
  const std::string secret = pki::RandomHex(kSecretBytes);
  const std::string digest = boost::algorithm::unhex(pki::Sha256(Derive("verifier", secret)));
  const std::string page = TextOf(metadata, "authorization_endpoint");
  v1::BeginSignOnResponse response;
  response.set_secret(secret);
  response.set_authorization_url(page + (page.find('?') == std::string::npos ? "?" : "&") +
                                 Form({{"response_type", "code"},
                                       {"client_id", settings_.client_id},
                                       {"redirect_uri", request.redirect_uri()},
                                       {"scope", Scopes(settings_, metadata)},
                                       {"state", Derive("state", secret)},
                                       {"nonce", Derive("nonce", secret)},
                                       {"code_challenge", absl::WebSafeBase64Escape(digest)},
                                       {"code_challenge_method", "S256"}}));
  return response;
}

absl::StatusOr<Provider::Object> Provider::Redeem(const Object& metadata, const std::string& code,
                                                  const v1::FinishSignOnRequest& request) const {
  http::Headers headers = {{"Content-Type", "application/x-www-form-urlencoded"}};
  http::Headers fields = {{"grant_type", "authorization_code"},
                          {"code", code},
                          {"redirect_uri", request.redirect_uri()},
                          {"code_verifier", Derive("verifier", request.secret())}};
  if (settings_.client_secret.empty()) {
    fields.emplace_back("client_id", settings_.client_id);
  } else {
    headers.emplace_back(
        "Authorization",
        "Basic " + absl::Base64Escape(http::PercentEncode(settings_.client_id) + ":" +
                                      http::PercentEncode(settings_.client_secret)));
  }
  return Ask({.method = "POST",
              .url = TextOf(metadata, "token_endpoint"),
              .headers = std::move(headers),
              .body = Form(fields)});
}

// In this flow a provider may leave names and groups out of the ID token (Core 5.4).
absl::Status Provider::AddUserInfo(const Object& metadata, const Object& tokens,
                                   Object& claims) const {
  const bool is_whole =
      claims.contains(settings_.name_claim) && claims.contains(settings_.groups_claim);
  if (is_whole || !metadata.contains("userinfo_endpoint")) return absl::OkStatus();
  const std::string bearer = "Bearer " + Printable(TextOf(tokens, "access_token"));
  ASSIGN_OR_RETURN(const Object info, Ask({.url = TextOf(metadata, "userinfo_endpoint"),
                                           .headers = {{"Authorization", bearer}}}));
  if (TextOf(info, "sub") != TextOf(claims, "sub")) {
    return absl::UnauthenticatedError("the identity provider described somebody else");
  }
  claims.insert(info.begin(), info.end());
  return absl::OkStatus();
}

absl::StatusOr<Person> Provider::Finish(const v1::FinishSignOnRequest& request) {
  http::Parameters returned = http::ParseQuery(request.query());
  if (request.secret().size() != 2 * kSecretBytes ||
      returned["state"] != Derive("state", request.secret())) {
    return absl::UnauthenticatedError("this sign-on was not begun here (wrong state); try again");
  }
  if (returned.contains("iss") && returned["iss"] != settings_.issuer) {
    return absl::UnauthenticatedError("the answer came from another issuer");
  }
  if (returned.contains("error")) return Refused(returned["error"], returned["error_description"]);
  ASSIGN_OR_RETURN(const Object metadata, Discover());
  ASSIGN_OR_RETURN(const Object tokens, Redeem(metadata, returned["code"], request));
  // Sign-ons are rare, so the keys are never cached, and a rotation needs no handling.
  ASSIGN_OR_RETURN(const Object keys, Ask({.url = TextOf(metadata, "jwks_uri")}));
  ASSIGN_OR_RETURN(Object claims, VerifyIdToken(TextOf(tokens, "id_token"), keys,
                                                {.issuer = settings_.issuer,
                                                 .client_id = settings_.client_id,
                                                 .nonce = Derive("nonce", request.secret()),
                                                 .now = clock_()}));
  RETURN_IF_ERROR(AddUserInfo(metadata, tokens, claims));
  return Person{.name = NameOf(claims, settings_.name_claim),
                .groups = TextsOf(claims, settings_.groups_claim)};
}

}  // namespace secateur::signon
