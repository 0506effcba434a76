#pragma once

#include "common/http/routes.h"

namespace secateur::server {

// What the page must know before anybody has signed in.
struct DashboardOptions {
  // Every page says that its figures are made up.
  bool sample_data = false;
  bool sign_on = false;
};

// The dashboard's page, script, style sheet and icon. They hold no data and need no token: the
// script asks the operators' API.
void AddDashboardRoutes(http::Routes& routes, DashboardOptions options);

}  // namespace secateur::server
