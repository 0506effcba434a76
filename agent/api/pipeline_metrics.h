#pragma once

#include "agent/accounting/totals.h"
#include "secateur/v1/activity.pb.h"

namespace secateur::agent {

// The totals for a person to read. The note of anything that only would have been removed starts
// with "projected".
v1::PipelineMetrics DescribeTotals(const Totals& totals);

}  // namespace secateur::agent
