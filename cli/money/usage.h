#pragma once

#include <string>
#include <vector>

#include "cli/output/table.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::cli {

// A table of the buckets that had traffic, and under it what the totals leave out.
std::string DescribeUsage(const v1::UsageAnswer& answer);

// For other tables of the same answer: its window, and the columns and cells that name a bucket.
std::string WindowLine(const v1::UsageAnswer& answer);
std::vector<Table::Column> NameColumns(const v1::UsageAnswer& answer);
std::vector<std::string> NameCells(const v1::UsageAnswer& answer, const v1::Counts& bucket);

// What the totals leave out, and where their rates came from.
std::string UsageCaveats(const v1::UsageAnswer& answer);

}  // namespace secateur::cli
