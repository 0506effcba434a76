#pragma once

#include "secateur/v1/tools.pb.h"
#include "server/fleet/call.h"

namespace secateur::server {

class EvidenceCache;

// Gathers the evidence and the lists that a request is about, and gives the advisor's answer.
// `cache` only makes that quicker.
absl::StatusOr<v1::ListToolsResponse> ReportOnTools(Call& call, const v1::ListToolsRequest& request,
                                                    bool for_autopilot = false,
                                                    EvidenceCache* cache = nullptr);

}  // namespace secateur::server
