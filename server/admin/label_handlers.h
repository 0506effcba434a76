#pragma once

#include "server/admin/api.h"

namespace secateur::server {

// The part of HostService that keeps the inventory: labels, and hosts that are gone.
void AddLabelHandlers(Api& api);

}  // namespace secateur::server
