#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "agent/proxy/route.h"
#include "common/http/head.h"

// AWS Signature Version 4 covers a request's body and host. So a request that the agent has edited,
// or that came by a base URL, must be signed again.
namespace secateur::agent::proxy {

struct AwsCredentials {
  std::string key_id;
  std::string secret;
  // Empty for a long-term key.
  std::string session_token;
  absl::Time expire_time = absl::InfiniteFuture();
};

struct AwsScope {
  std::string region;
  std::string service;
};

// What a client's Authorization header was signed for. Nullopt if it is no such signature.
std::optional<AwsScope> ReadAwsScope(std::string_view authorization);

// A copy of a client's head, with a signature of the agent's in place of the client's.
class SignedHead {
 public:
  // What `original` points to must outlive this. `body` is as it will go over the wire.
  SignedHead(const http::Head& original, const Route& route, std::span<const std::string_view> body,
             const AwsScope& scope, const AwsCredentials& credentials, absl::Time now);
  SignedHead(const SignedHead&) = delete;
  SignedHead& operator=(const SignedHead&) = delete;

  const http::Head& head() const { return head_; }

 private:
  const std::string host_;
  const std::string date_;
  const std::string body_hash_;
  const std::string token_;
  std::string authorization_;
  http::Head head_;
};

}  // namespace secateur::agent::proxy
