#pragma once

#include "server/admin/api.h"

namespace secateur::tools {

// Serves ToolService, and guards direct edits with the same evidence.
void Install(server::Api& api, server::FleetPolicy& fleet);

}  // namespace secateur::tools
