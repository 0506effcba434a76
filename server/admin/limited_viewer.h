#pragma once

#include <string>

#include <absl/status/status.h>

#include "server/admin/api.h"

namespace secateur::server {

// Serves a viewer whose token is limited to the selector `call.hosts`.
//
// Handlers know nothing of limits. The few RPCs that can be confined to a selector are named in
// limited_viewer.cc, each with how its request is narrowed and its answer trimmed. Every other RPC
// is PERMISSION_DENIED, so that a new one shows her nothing until it has been thought about.
absl::Status ServeLimitedViewer(const Api::Method& method, Call& call, const Api::Message& request,
                                Api::Message& response);

}  // namespace secateur::server
