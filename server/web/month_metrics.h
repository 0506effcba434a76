#pragma once

#include <string_view>

#include <absl/status/status.h>

#include "common/http/exposition.h"

namespace secateur::server {

class Api;

// Adds this month's spend and net savings by lever, and by what a scrape asks for in `groups`:
// "list", and one "label:KEY" or "caller:NAME". They are gauges of the ledger, so a budget can be
// held against them, and a correction may lower them. `zone` says when the month began.
absl::Status AddMonthMetrics(const Api& api, std::string_view token, std::string_view groups,
                             std::string_view zone, metrics::Exposition& page);

}  // namespace secateur::server
