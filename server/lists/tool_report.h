#pragma once

#include <span>

#include "secateur/v1/tools.pb.h"
#include "server/advice/evidence.h"
#include "server/advice/impact.h"
#include "server/fleet/call.h"

namespace secateur::server {

// The tool evidence since that time's UTC day, of the hosts that match any of `hosts`. No list of
// `lists` tells two hosts of a group apart.
absl::StatusOr<tools::Evidence> GatherEvidence(Call& call, absl::Time since,
                                               std::span<const Selector> hosts,
                                               const tools::Lists& lists);

// Gathers the evidence and the lists that a request is about, and gives the advisor's answer.
absl::StatusOr<v1::ListToolsResponse> ReportOnTools(Call& call, const v1::ListToolsRequest& request,
                                                    bool for_autopilot = false);

}  // namespace secateur::server
