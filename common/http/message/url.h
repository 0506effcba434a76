#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "common/http/message/address.h"

namespace secateur::http {

struct Url {
  bool tls = false;
  // The host is in lower case. The port is the scheme's own unless the URL names another.
  Address address;
  // USER:PASSWORD, decoded; usually empty.
  std::string credentials;
  // Both as written. The path is empty or starts with a slash; the query has no question mark.
  std::string path;
  std::string query;

  // What a Host header says.
  std::string Authority() const;
  // Without the credentials and the query, so that it is safe to show.
  std::string ToString() const;
  bool operator==(const Url&) const = default;
};

// Reads an http or https URL. An error never repeats `text`, which may hold a secret.
absl::StatusOr<Url> ParseUrl(std::string_view text);

// A web proxy's URL, in which the scheme may be left out.
absl::StatusOr<Url> ParseProxyUrl(std::string_view text);

// For one path segment, or one name or value of a query.
std::string PercentEncode(std::string_view text);
// Text with a broken escape stays as it is.
std::string PercentDecode(std::string_view text);

}  // namespace secateur::http
