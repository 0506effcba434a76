#pragma once

#include "common/http/routes.h"

namespace secateur::server {

// The dashboard's page, script, style sheet and icon. They hold no data and need no token: the
// script asks the operators' API. With `sample_data`, every page says that its figures are made up.
void AddDashboardRoutes(http::Routes& routes, bool sample_data);

}  // namespace secateur::server
