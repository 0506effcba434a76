#pragma once

#include <string_view>

#include "secateur/v1/pricing.pb.h"

namespace secateur::pricing {

// How a request is paid for.
enum class Billing {
  kPerToken,
  kFlatFee,
  // A login that may be either. Its dollars stay out of spend, and the agent takes no risk for it
  // that it would not take for a flat fee.
  kUnknown,
};

// What the `billing:` entries of a `pricing:` section say of logins on `host`, which may have a
// port. The entry that fits the host best counts.
Billing DeclaredBilling(const v1::PricingOverrides& overrides, std::string_view host);

// The entries that DeclaredBilling looks at, without their prices.
v1::PricingOverrides BillingEntries(const v1::PricingOverrides& overrides);

}  // namespace secateur::pricing
