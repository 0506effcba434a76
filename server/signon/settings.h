#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "secateur/v1/admin_access.pb.h"

namespace secateur::signon {

// What the members of one group may do.
struct Grant {
  std::string group;
  v1::Role role = v1::ROLE_VIEWER;
  // A selector that limits a viewer; empty for the whole fleet.
  std::string hosts;
};

// The file that `--sign-on` names.
struct Settings {
  std::string issuer;
  std::string client_id;
  // Empty for a public client.
  std::string client_secret;
  // PEM text; empty for the system's roots.
  std::string roots;
  // Empty asks for those of profile, email and groups that the provider has.
  std::vector<std::string> scopes;
  std::string name_claim;
  std::string groups_claim;
  absl::Duration lifetime;
  std::vector<Grant> grants;
};

// Also reads the files that it names, which are relative to its own folder.
absl::StatusOr<Settings> ReadSettings(const std::string& file);

// The most that any of a person's groups is granted. Of several limited viewers' grants the first
// counts, since a selector has no "or".
std::optional<Grant> GrantFor(std::span<const Grant> grants, std::span<const std::string> groups);

// Whether secrets may be sent to `url`: it is https, or stays on this machine.
bool IsSafeUrl(std::string_view url);

}  // namespace secateur::signon
