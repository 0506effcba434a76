#include "common/pricing/billing.h"

#include "common/pricing/names.h"

namespace secateur::pricing {

Billing DeclaredBilling(const v1::PricingOverrides& overrides, std::string_view host) {
  Billing billing = Billing::kUnknown;
  Fit best = 0;
  for (const v1::EndpointOverride& endpoint : overrides.endpoints()) {
    if (!endpoint.has_subscription()) continue;
    if (const Fit fit = MatchHost(endpoint, host).fit; fit > best) {
      best = fit;
      billing = endpoint.subscription() ? Billing::kFlatFee : Billing::kPerToken;
    }
  }
  return billing;
}

}  // namespace secateur::pricing
