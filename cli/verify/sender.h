#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "agent/proxy/aws_signature.h"
#include "cli/verify/route.h"
#include "cli/verify/trials.h"
#include "common/http/message/message.h"

namespace secateur::verify {

// Sends requests straight to an upstream, with the credentials in the user's environment.
class Sender {
 public:
  // Fails if they are not there, or would travel in the clear.
  static absl::StatusOr<Sender> Create(const Route& route, const http::Url& upstream);

  Reply Post(std::string_view path, const std::string& body);
  // What came of the last request, without the key.
  const std::string& last_failure() const { return last_failure_; }

 private:
  http::Headers HeadersFor(const std::string& path, std::string_view body) const;

  Route route_;
  http::Url upstream_;
  // With AWS credentials, what a refusal might repeat of them.
  std::string key_;
  agent::proxy::AwsCredentials aws_;
  std::string last_failure_;
};

}  // namespace secateur::verify
