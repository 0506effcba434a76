#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "common/sql/connection.h"
#include "secateur/v1/admin_access.pb.h"
#include "secateur/v1/list_edit.pb.h"
#include "server/fleet/view.h"

namespace secateur::v1 {
class DeclaredList;
}

namespace secateur::server {

struct Call;

// A direct change to one list that is about to be made.
struct ListEdit {
  // `before` is unset for a new list, and `after` for a deletion.
  const v1::ListChange& change;
  bool force = false;
};

// What holds for every call: settings, and the say that rollouts and evidence have in changes.
struct FleetPolicy {
  std::string ca_certificate;
  // HOST:PORT, as in GetCallerResponse.
  std::string join_address;
  // Hosts that have been away for longer leave the host list.
  absl::Duration forget_hosts_after = absl::Hours(30 * 24);

  LoadStaged staged;
  // Each may refuse an edit, or store more in the same transaction.
  std::vector<std::function<absl::Status(Call&, const ListEdit&)>> edit_guards;
  // Asked first about each list that `apply` or `diff` declares, changed or not. Text means that it
  // takes the change over, and says what happens instead. With `dry_run` it must store nothing.
  std::function<absl::StatusOr<std::optional<std::string>>(
      Call&, const ListEdit&, const v1::DeclaredList& declared, bool dry_run)>
      take_over;
  // Runs when the fleet is halted, and when that is undone.
  std::function<absl::Status(Call&, v1::Halt)> on_halt;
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
