#pragma once

#include <string>

#include "secateur/v1/ledger.pb.h"

namespace secateur::ledger {

// A usage answer as RFC 4180 CSV, with money in dollars: a row for each bucket and none for the
// total, so that a column can be summed. Text that a spreadsheet would run as a formula gets an
// apostrophe before it. `secateur usage --csv` and the dashboard's downloads are both this.
std::string UsageCsv(const v1::UsageAnswer& answer);

}  // namespace secateur::ledger
