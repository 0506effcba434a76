#include "common/pricing/vendor_rules.h"

#include <algorithm>
#include <string>
#include <string_view>

#include <absl/strings/numbers.h>

#include "common/pricing/limits.h"
#include "common/pricing/names.h"
#include "common/pricing/tiers.h"

namespace secateur::pricing {
namespace {

constexpr int64_t kTenDollarsAThousand = 10'000;
constexpr int64_t kFourteenDollarsAThousand = 14'000;
constexpr int64_t kHalf = kMillion / 2;
constexpr int64_t kRegionalFactor = 1'100'000;

// 5.4 for "gpt-5.4-mini" in the line "gpt-"; 0 for a model of another line.
double VersionIn(std::string_view line, std::string_view name) {
  double version = 0;
  if (!name.starts_with(line)) return 0;
  const std::string digits(
      name.substr(line.size(), name.find_first_not_of("0123456789.", line.size()) - line.size()));
  return absl::SimpleAtod(digits, &version) ? version : 0;
}

void AddSearchFee(int64_t micros, v1::ModelPrice& row) {
  if (!row.has_search_micros()) row.set_search_micros(micros);
}

void AddRegion(const std::string& region, v1::ModelPrice& row) {
  if (std::ranges::count(row.multipliers(), region, &v1::RateMultiplier::name) > 0) return;
  v1::RateMultiplier& multiplier = *row.add_multipliers();
  multiplier.set_name(region);
  multiplier.set_millionths(kRegionalFactor);
}

// For short prompts. Long ones follow from the row's own ratios.
void AddServiceTier(const std::string& name, int64_t millionths, v1::ModelPrice& row) {
  if (std::ranges::count(row.bands(), name, &v1::RateBand::service_tier) > 0) return;
  const v1::Rates standard = row.bands(0).rates();
  v1::RateBand& band = *row.add_bands();
  band.set_service_tier(name);
  for (const Tier& tier : kTiers) {
    if (const std::optional<int64_t> rate = tier.In(standard)) {
      (band.mutable_rates()->*tier.set)(*rate * millionths / kMillion);
    }
  }
}

void ApplyAnthropicRules(v1::ModelPrice& row) {
  AddSearchFee(kTenDollarsAThousand, row);
  v1::Rates& standard = *row.mutable_bands(0)->mutable_rates();
  if (standard.has_input() && standard.has_short_write() && !standard.has_long_write()) {
    standard.set_long_write(2 * standard.input());
  }
}

void ApplyOpenAiRules(double gpt_version, v1::ModelPrice& row) {
  AddSearchFee(kTenDollarsAThousand, row);
  if (gpt_version >= 5.4) {
    for (const char* region : {"eu", "us"}) AddRegion(region, row);
  }
  if (gpt_version >= 6) AddServiceTier("priority", 2 * kMillion, row);
  if (gpt_version >= 5) {
    for (const char* tier : {"flex", "batch"}) AddServiceTier(tier, kHalf, row);
  }
}

void ApplyGemini3Rules(v1::ModelPrice& row) {
  AddSearchFee(kFourteenDollarsAThousand, row);
  AddRegion("regional", row);
  AddServiceTier("priority", 1'800'000, row);
  for (const char* tier : {"flex", "batch"}) AddServiceTier(tier, kHalf, row);
}

}  // namespace

void ApplyVendorRules(v1::RateTable& table) {
  for (v1::ModelPrice& row : *table.mutable_models()) {
    if (row.bands().empty()) continue;
    const std::string bare = Spellings(row.name()).back().name;
    // The clouds have prices of their own for OpenAI's searches and regions.
    const double gpt = VersionIn("gpt-", row.name());
    if (bare.starts_with("claude-")) {
      ApplyAnthropicRules(row);
    } else if (gpt >= 4 || VersionIn("o", row.name()) >= 3) {
      ApplyOpenAiRules(gpt, row);
    } else if (VersionIn("gemini-", bare) >= 3) {
      ApplyGemini3Rules(row);
    }
  }
}

}  // namespace secateur::pricing
