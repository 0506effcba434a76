#pragma once

#include <span>
#include <vector>

#include "common/pricing/catalog.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::ledger {

// An entry for each model and endpoint in `rows`: its rates, what was booked for it, and why any of
// that is unpriced. The rows say what was priced, since a host may have prices that `catalog`
// lacks. Entries with problems come first, and then those with the most spend.
std::vector<v1::PriceExplanation> PricesInUse(std::span<const v1::LedgerRow> rows,
                                              pricing::Catalog& catalog);

}  // namespace secateur::ledger
