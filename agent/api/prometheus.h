#pragma once

#include <string>

#include "agent/accounting/totals.h"

namespace secateur::agent {

// In Prometheus's text format. Every label has a fixed set of values: none comes from traffic.
std::string PrometheusText(const Totals& totals);

}  // namespace secateur::agent
