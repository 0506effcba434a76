#pragma once

#include "agent/accounting/account.h"
#include "common/http/routes.h"

// The accounts' part of an agent's local API. `account` must outlive the routes.
namespace secateur::agent {

// GET /v1/pipeline, /v1/events, /v1/sessions and /v1/usage.
void AddAccountRoutes(http::Routes& routes, Account& account, const std::string& data_folder);

// GET /metrics.
void AddMetricsRoute(http::Routes& routes, Account& account);

}  // namespace secateur::agent
