#pragma once

#include <string>
#include <vector>

#include "cli/reconcile/download.h"
#include "cli/reconcile/report.h"
#include "secateur/v1/ledger.pb.h"
#include "secateur/v1/reconcile.pb.h"

namespace secateur::reconcile {

// The question to the ledger whose answer Compare takes.
v1::UsageQuery QueryFor(const Days& days);

// Splits each difference in dollars in two: what differing tokens explain, at the ratios of the
// model's list prices, and the rest, which is then a matter of price. Two figures match within 0.1%
// or a hundredth of a cent. `endpoints` are globs for those of the ledger that this vendor bills.
v1::Reconciliation Compare(const VendorReport& report, const v1::UsageAnswer& ledger,
                           const Days& days, const std::vector<std::string>& endpoints);

}  // namespace secateur::reconcile
