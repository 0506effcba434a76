#pragma once

#include <string_view>

#include "common/pricing/catalog.h"
#include "secateur/v1/pricing.pb.h"

namespace secateur::pricing {

// "configured", "list" or "family".
std::string_view ProvenanceName(Provenance provenance);

// The rates that `model` would be billed at on `host`, which may be empty, and the reason for each.
v1::PriceExplanation Explain(Catalog& catalog, std::string_view host, std::string_view model,
                             std::string_view requested_model = "");

}  // namespace secateur::pricing
