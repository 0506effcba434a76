#pragma once

#include <mutex>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <boost/json/object.hpp>

#include "common/base/clock.h"
#include "common/http/client.h"
#include "secateur/v1/admin_access.pb.h"
#include "server/signon/settings.h"

namespace secateur::signon {

struct Person {
  std::string name;
  std::vector<std::string> groups;
};

// An OpenID Connect provider, asked by the authorisation code flow with PKCE.
//
// The second step may reach another replica than the first, so nothing is stored between them.
// Begin gives its caller a random secret, and the PKCE verifier, the state and the nonce are each
// derived from it. So only the browser or command that began a sign-on can finish it.
//
// Thread-safe. Calls block on the network; UNAVAILABLE means that the provider did not answer.
class Provider {
 public:
  Provider(Settings settings, Clock clock);

  const Settings& settings() const { return settings_; }

  absl::StatusOr<v1::BeginSignOnResponse> Begin(const v1::BeginSignOnRequest& request);
  // UNAUTHENTICATED, with the reason, unless the provider vouches for somebody.
  absl::StatusOr<Person> Finish(const v1::FinishSignOnRequest& request);

 private:
  using Object = boost::json::object;

  absl::StatusOr<Object> Ask(http::ClientRequest request) const;
  absl::StatusOr<Object> Discover();
  absl::StatusOr<Object> Redeem(const Object& metadata, const std::string& code,
                                const v1::FinishSignOnRequest& request) const;
  absl::Status AddUserInfo(const Object& metadata, const Object& tokens, Object& claims) const;

  const Settings settings_;
  const Clock clock_;
  std::mutex mutex_;
  Object metadata_;
  absl::Time metadata_expiry_ = absl::InfinitePast();
};

}  // namespace secateur::signon
