#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "secateur/v1/list_edit.pb.h"
#include "server/advice/impact.h"
#include "server/fleet/call.h"

// The guard: no change removes a tool from a host that called it in the last 30 days, unless
// someone forces it. Hosts that have left count too, since the next CI runner will do what the last
// one did.
namespace secateur::server {

absl::StatusOr<tools::FleetLists> LoadFleetLists(sql::Connection& db);

// The calls that stand against the changes, which are made together. By the name of the list that
// is to blame, and only for those that need force. Calls to the `excused` tools do not count.
absl::StatusOr<std::map<std::string, v1::Review>> GuardChanges(
    Call& call, const tools::FleetLists& fleet, std::span<const rules::Change> changes,
    const std::set<std::string>& excused = {});

// The same for one change, among the lists as they are.
absl::StatusOr<v1::Review> GuardChange(Call& call, rules::Change change,
                                       const std::set<std::string>& excused = {});

// FAILED_PRECONDITION if the review refuses the change, and `force` does not overrule it.
absl::Status Enforce(const v1::Review& review, bool force);

// "Workflow (3 times on build-1 and 2 more)".
std::string DescribeCalls(const v1::Review& review);

struct Relabelling {
  // With its new labels.
  Host host;
  Labels before;
};

// A warning for each list that now removes what one of those hosts has called.
absl::StatusOr<std::vector<std::string>> WarnOfRelabelling(Call& call,
                                                           std::span<const Relabelling> hosts);

}  // namespace secateur::server
