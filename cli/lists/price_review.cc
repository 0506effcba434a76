#include "cli/lists/price_review.h"

#include <vector>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/pricing/review.h"
#include "secateur/v1/admin_prices.pb.h"

namespace secateur::cli {

absl::StatusOr<PriceReview> ReviewPrices(const rpc::Client& client,
                                         const v1::Declaration& declaration) {
  PriceReview review;
  if (!declaration.has_pricing()) return review;
  ASSIGN_OR_RETURN(auto stored, client.Call<v1::GetPricingResponse>(v1::GetPricingRequest()));
  v1::Pricing& prices = *stored.mutable_pricing();
  for (const auto& line : pricing::DescribeChanges(prices.overrides(), declaration.pricing())) {
    review.changes += "  " + Printable(line) + "\n";
  }
  ASSIGN_OR_RETURN(const auto in_use, client.Call<v1::ListPricesResponse>(v1::ListPricesRequest()));
  std::vector<std::string> hosts;
  for (const v1::PriceExplanation& price : in_use.prices()) hosts.push_back(price.host());
  *prices.mutable_overrides() = declaration.pricing();
  for (const std::string& doubt : pricing::FindDoubts(prices, hosts)) {
    review.warnings += "Check pricing: " + Printable(doubt) + "\n";
  }
  return review;
}

}  // namespace secateur::cli
