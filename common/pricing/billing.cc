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

v1::PricingOverrides BillingEntries(const v1::PricingOverrides& overrides) {
  v1::PricingOverrides entries;
  for (const v1::EndpointOverride& endpoint : overrides.endpoints()) {
    if (!endpoint.has_subscription()) continue;
    v1::EndpointOverride& entry = *entries.add_endpoints();
    *entry.mutable_hosts() = endpoint.hosts();
    entry.set_subscription(endpoint.subscription());
  }
  return entries;
}

}  // namespace secateur::pricing
