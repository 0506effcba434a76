#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>
#include <boost/json/object.hpp>

namespace secateur::signon {

// What an ID token must say to be meant for this sign-on.
struct Expected {
  std::string issuer;
  std::string client_id;
  std::string nonce;
  absl::Time now;
};

// The claims of an ID token that is signed by one of the public keys in `key_set` (a JWK Set) and
// passes the checks of OpenID Connect Core 3.1.3.7. Otherwise UNAUTHENTICATED, with the reason.
absl::StatusOr<boost::json::object> VerifyIdToken(std::string_view token,
                                                  const boost::json::object& key_set,
                                                  const Expected& expected);

// Empty unless `json` is an object.
boost::json::object ParseObject(std::string_view json);
// A member that is a string; empty otherwise.
std::string TextOf(const boost::json::object& object, std::string_view name);
// A member that is a string or an array of strings.
std::vector<std::string> TextsOf(const boost::json::object& object, std::string_view name);

}  // namespace secateur::signon
