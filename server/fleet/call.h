#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "common/sql/connection.h"
#include "secateur/v1/admin_access.pb.h"
#include "server/store/hosts.h"

namespace secateur::server {

// What holds for every call.
struct FleetPolicy {
  std::string ca_certificate;
  // HOST:PORT, as in GetCallerResponse.
  std::string join_address;
  // Hosts that have been away for longer leave the host list.
  absl::Duration forget_hosts_after = absl::Hours(30 * 24);
  // When this server started. Hosts may still be sending what they saw before.
  absl::Time start_time = absl::InfinitePast();
};

// One operator's request, inside its transaction.
struct Call {
  sql::Connection& db;
  const FleetPolicy& fleet;
  absl::Time now;
  std::string actor;
  v1::Role role = v1::ROLE_ADMIN;
  // Of the caller's token: its id, and the selector that limits it, if any.
  std::string token_id;
  std::string hosts;

  // The Settings::change that all of this call's work is part of; 0 until it has asked for one.
  int64_t change = 0;

  // Has every server work out its hosts' configs again once this commits, and returns `change`.
  absl::StatusOr<int64_t> Change();

  // `action` is "noun.verb".
  absl::Status Audit(std::string_view action, std::string_view subject, std::string_view detail);

  // The hosts that are neither gone nor revoked, by name.
  absl::StatusOr<std::vector<Host>> PresentHosts();
};

// Such as "viewer".
std::string RoleName(v1::Role role);

// A request's page size, within bounds; 0 asks for the default.
int PageSize(int requested);

// A page token that is a number below which the next page starts; the largest number if empty.
absl::StatusOr<int64_t> PageStart(const std::string& token);

}  // namespace secateur::server
