#include "common/pricing/limits.h"

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/pricing/tiers.h"

namespace secateur::pricing {
namespace {

constexpr int kMaxRows = 20'000;
constexpr int kMaxOverrides = 2'000;

absl::Status CheckRates(const v1::Rates& rates) {
  for (const Tier& tier : kTiers) RETURN_IF_ERROR(CheckRate(tier.In(rates).value_or(0)));
  return absl::OkStatus();
}

absl::Status CheckRow(const v1::ModelPrice& row) {
  for (const v1::RateBand& band : row.bands()) RETURN_IF_ERROR(CheckRates(band.rates()));
  for (const v1::RateMultiplier& multiplier : row.multipliers()) {
    RETURN_IF_ERROR(CheckMultiplier(multiplier.millionths()));
  }
  return CheckSearchFee(row.search_micros());
}

absl::Status CheckOverride(const v1::ModelOverride& model) {
  if (model.model().empty()) return Invalid("a model needs a name");
  if (model.has_multiplier_millionths()) {
    RETURN_IF_ERROR(CheckMultiplier(model.multiplier_millionths()));
  }
  RETURN_IF_ERROR(CheckSearchFee(model.search_micros()));
  return CheckRates(model.rates());
}

}  // namespace

absl::Status CheckRate(int64_t micros_per_million) {
  if (micros_per_million < 0) return Invalid("a rate cannot be negative");
  if (micros_per_million > 0 && micros_per_million < 500) {
    return Invalid(
        "under $0.0005 for a million tokens looks like the price of one token; multiply it by "
        "1,000,000");
  }
  if (micros_per_million > 5'000 * kMillion) {
    return Invalid("no model costs over $5,000 for a million tokens; check the unit");
  }
  return absl::OkStatus();
}

absl::Status CheckMultiplier(int64_t millionths) {
  if (millionths > 0 && millionths <= 10 * kMillion) return absl::OkStatus();
  return Invalid("a multiplier must be above 0 and at most 10; 0.8 is a discount of 20%");
}

absl::Status CheckSearchFee(int64_t micros) {
  if (micros >= 0 && micros <= kMillion) return absl::OkStatus();
  return Invalid("a search must cost between $0 and $1");
}

absl::Status Validate(const v1::Pricing& pricing) {
  if (pricing.table().models_size() > kMaxRows) {
    return Invalid("a rate table may have at most {} rows", kMaxRows);
  }
  for (const v1::ModelPrice& row : pricing.table().models()) {
    RETURN_IF_ERROR(Within(Printable(row.name()), CheckRow(row)));
  }
  int overrides = 0;
  for (const v1::EndpointOverride& endpoint : pricing.overrides().endpoints()) {
    overrides += 1 + endpoint.models_size();
    if (overrides > kMaxOverrides) {
      return Invalid("there may be at most {} endpoints and models", kMaxOverrides);
    }
    if (endpoint.has_multiplier_millionths()) {
      RETURN_IF_ERROR(CheckMultiplier(endpoint.multiplier_millionths()));
    }
    for (const v1::ModelOverride& model : endpoint.models()) {
      RETURN_IF_ERROR(Within(Printable(model.model()), CheckOverride(model)));
    }
  }
  return absl::OkStatus();
}

}  // namespace secateur::pricing
