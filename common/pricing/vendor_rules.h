#pragma once

#include "secateur/v1/pricing.pb.h"

namespace secateur::pricing {

// Vendors state some prices once for a whole line of models: the fee for a search, the factor of a
// service tier or a region. Price maps leave these out of many rows, most of all the newest. This
// fills them in, and never changes what a row gives. docs/pricing.md has the source of each.
void ApplyVendorRules(v1::RateTable& table);

}  // namespace secateur::pricing
