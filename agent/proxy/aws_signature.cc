#include "agent/proxy/aws_signature.h"

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <utility>

#include <absl/strings/escaping.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "common/base/text.h"

namespace secateur::agent::proxy {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";
constexpr std::array<std::string_view, 5> kReplaced = {
    "host", "authorization", "x-amz-date", "x-amz-content-sha256", "x-amz-security-token"};

unsigned char* Bytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

std::string HexSha256(std::span<const std::string_view> pieces) {
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(EVP_MD_CTX_new(),
                                                                        EVP_MD_CTX_free);
  EVP_DigestInit(context.get(), EVP_sha256());
  for (const std::string_view piece : pieces) {
    EVP_DigestUpdate(context.get(), piece.data(), piece.size());
  }
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  EVP_DigestFinal(context.get(), Bytes(digest), nullptr);
  return absl::BytesToHexString(digest);
}

std::string Hmac(std::string_view key, std::string text) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()), Bytes(text), text.size(),
       Bytes(digest), nullptr);
  return digest;
}

// The path is encoded once more, as every service but S3 wants it.
std::string CanonicalPath(std::string_view path) {
  std::vector<std::string> segments;
  for (const std::string& segment : SplitList(path, '/')) {
    if (segment == "..") {
      if (!segments.empty()) segments.pop_back();
    } else if (segment != ".") {
      segments.push_back(http::PercentEncode(segment));
    }
  }
  return fmt::format("/{}{}", Join(segments, "/"),
                     !segments.empty() && path.ends_with('/') ? "/" : "");
}

std::string CanonicalQuery(std::string_view query) {
  const auto recode = [](std::string_view text) {
    return http::PercentEncode(http::PercentDecode(text));
  };
  std::vector<std::pair<std::string, std::string>> parameters;
  for (const std::string& pair : SplitList(query.substr(query.empty() ? 0 : 1), '&')) {
    const size_t equals = pair.find('=');
    parameters.emplace_back(recode(pair.substr(0, equals)),
                            equals == std::string::npos ? "" : recode(pair.substr(equals + 1)));
  }
  std::ranges::sort(parameters);
  std::string canonical;
  for (const auto& [name, value] : parameters) {
    canonical += fmt::format("{}{}={}", canonical.empty() ? "" : "&", name, value);
  }
  return canonical;
}

// Those that AWS wants signed, none of which the proxy changes on the way.
std::map<std::string, std::string> HeadersToSign(const http::Head& head) {
  std::map<std::string, std::string> headers;
  for (const auto& [name, value] : head.fields) {
    const std::string lower = Lowercase(name);
    if (lower != "host" && lower != "content-type" && !lower.starts_with("x-amz-")) continue;
    const auto [entry, is_first] = headers.try_emplace(lower);
    entry->second.append(is_first ? "" : ",").append(Join(SplitList(value, ' '), " "));
  }
  return headers;
}

}  // namespace

std::optional<AwsScope> ReadAwsScope(std::string_view authorization) {
  constexpr std::string_view kCredential = "Credential=";
  const size_t at = authorization.find(kCredential);
  if (!authorization.starts_with(kAlgorithm) || at == std::string_view::npos) return std::nullopt;
  authorization.remove_prefix(at + kCredential.size());
  // KEY/DAY/REGION/SERVICE/aws4_request
  const std::vector<std::string> parts =
      SplitList(authorization.substr(0, authorization.find(',')), '/');
  if (parts.size() != 5) return std::nullopt;
  return AwsScope{parts[2], parts[3]};
}

SignedHead::SignedHead(const http::Head& original, const Route& route,
                       std::span<const std::string_view> body, const AwsScope& scope,
                       const AwsCredentials& credentials, absl::Time now)
    : host_(route.upstream->Authority()),
      date_(absl::FormatTime("%Y%m%dT%H%M%SZ", now, absl::UTCTimeZone())),
      body_hash_(HexSha256(body)),
      token_(credentials.session_token),
      head_(original) {
  std::erase_if(head_.fields, [](const http::Field& field) {
    return std::ranges::count(kReplaced, Lowercase(field.name)) > 0;
  });
  head_.fields.insert(head_.fields.begin(), {"Host", host_});
  head_.fields.push_back({"X-Amz-Date", date_});
  head_.fields.push_back({"X-Amz-Content-Sha256", body_hash_});
  if (!token_.empty()) head_.fields.push_back({"X-Amz-Security-Token", token_});

  std::string lines;
  std::vector<std::string> names;
  for (const auto& [name, value] : HeadersToSign(head_)) {
    lines += fmt::format("{}:{}\n", name, value);
    names.push_back(name);
  }
  const std::string request =
      fmt::format("{}\n{}\n{}\n{}\n{}\n{}", head_.method, CanonicalPath(route.path),
                  CanonicalQuery(route.query), lines, Join(names, ";"), body_hash_);

  const std::vector<std::string> steps = {date_.substr(0, date_.find('T')), scope.region,
                                          scope.service, "aws4_request"};
  std::string key = "AWS4" + credentials.secret;
  for (const std::string& step : steps) key = Hmac(key, step);
  const std::string_view whole_request = request;
  const std::string signature =
      Hmac(key, fmt::format("{}\n{}\n{}\n{}", kAlgorithm, date_, Join(steps, "/"),
                            HexSha256({&whole_request, 1})));
  authorization_ = fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", kAlgorithm,
                               credentials.key_id, Join(steps, "/"), Join(names, ";"),
                               absl::BytesToHexString(signature));
  head_.fields.push_back({"Authorization", authorization_});
}

}  // namespace secateur::agent::proxy
