#pragma once

#include <optional>
#include <string_view>

#include "common/pricing/catalog.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::ledger {

// Why a row, or its savings, must stay as booked.
enum class Obstacle { kNone, kNoBasis, kHostPrices, kNoRate, kPromptLengths, kSavings };

std::string_view Describe(Obstacle obstacle);

struct Repriced {
  // What the row would be at today's prices. Nothing if that is what it is, or cannot be known.
  std::optional<v1::LedgerRow> row;
  Obstacle obstacle = Obstacle::kNone;
};

// Prices a row's tokens again, in the circumstances that its key records. Savings are estimates
// whose tokens no row keeps, so they follow only where every prompt rate changed in one ratio, as
// under a discount. `catalog` holds `overrides`, and no host's.
//
// An agent carries each request's fraction of a micro to the next request, whatever its row. So a
// row may hold some micros of its neighbours', and only the total is exact. That is why the cost
// moves by the exact difference of the two prices, and is not worked out afresh: the total stays
// exact although only some rows are repriced. `remainder` carries this row's fraction to the next.
Repriced Reprice(const v1::LedgerKey& key, const v1::Counts& counts, pricing::Catalog& catalog,
                 const v1::PricingOverrides& overrides, int64_t& remainder);

}  // namespace secateur::ledger
