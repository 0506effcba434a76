#pragma once

#include "common/pricing/item.h"
#include "secateur/v1/ledger.pb.h"

// Between the items of a bill and the counts of a ledger row.
namespace secateur::ledger {

// Adds the item's tokens and searches, but not its dollars.
void AddQuantities(const pricing::Item& item, v1::Counts& counts);

pricing::Tokens TokensOf(const v1::Counts& counts);

}  // namespace secateur::ledger
