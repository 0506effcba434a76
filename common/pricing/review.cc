#include "common/pricing/review.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "common/base/text.h"
#include "common/pricing/catalog.h"
#include "common/pricing/decimal.h"
#include "common/pricing/names.h"

namespace secateur::pricing {
namespace {

// A fleet may well set its prices before its first request.
const std::vector<std::string> kVendorHosts = {"api.anthropic.com", "api.openai.com", "chatgpt.com",
                                               "generativelanguage.googleapis.com",
                                               "aiplatform.googleapis.com"};

std::string NameOf(const v1::EndpointOverride& endpoint) {
  const std::vector<std::string> hosts(endpoint.hosts().begin(), endpoint.hosts().end());
  return hosts.empty() ? "any host" : Join(hosts, " ");
}

// By "place: key". Of two entries for one place the earlier counts, as it does in pricing.
std::map<std::string, std::string> ValuesOf(const v1::PricingOverrides& overrides) {
  std::map<std::string, std::string> values;
  for (const v1::EndpointOverride& endpoint : overrides.endpoints()) {
    std::string place = NameOf(endpoint);
    const auto add = [&](bool given, std::string_view key, const std::string& value) {
      if (given) values.emplace(fmt::format("{}: {}", place, key), value);
    };
    add(endpoint.has_multiplier_millionths(), "multiplier",
        FormatScaled(endpoint.multiplier_millionths(), 6));
    add(endpoint.has_subscription(), "billing",
        endpoint.subscription() ? "subscription" : "metered");
    for (const v1::ModelOverride& model : endpoint.models()) {
      place = NameOf(endpoint) + ", " + model.model();
      add(!model.price_as().empty(), "price_as", model.price_as());
      add(model.has_multiplier_millionths(), "multiplier",
          FormatScaled(model.multiplier_millionths(), 6));
      add(model.has_search_micros(), "search_cost_per_thousand",
          FormatScaled(model.search_micros(), 3));
      for (const Tier& tier : kTiers) {
        const std::optional<int64_t> rate = tier.In(model.rates());
        add(rate.has_value(), tier.key, FormatScaled(rate.value_or(0), 6));
      }
    }
  }
  return values;
}

void DoubtMultiplier(const std::string& place, int64_t millionths,
                     std::vector<std::string>& doubts) {
  if (millionths <= kMillion) return;
  doubts.push_back(fmt::format("{}: multiplier {} raises prices; a discount of 20% is 0.8", place,
                               FormatScaled(millionths, 6)));
}

void DoubtHosts(const v1::EndpointOverride& endpoint, const std::vector<std::string>& known,
                std::vector<std::string>& doubts) {
  for (const std::string& pattern : endpoint.hosts()) {
    v1::EndpointOverride alone;
    alone.add_hosts(pattern);
    const auto fits = [&](const std::string& host) { return MatchHost(alone, host).fit > 0; };
    if (std::ranges::any_of(known, fits)) continue;
    const std::optional<std::string> meant = Nearest(pattern, known);
    doubts.push_back(fmt::format("{} matches no endpoint that the fleet used in the last 30 days{}",
                                 pattern, meant ? "; did you mean " + *meant + "?" : ""));
  }
}

void DoubtModel(const v1::EndpointOverride& endpoint, const v1::ModelOverride& model,
                Catalog& catalog, std::vector<std::string>& doubts) {
  const std::string place = NameOf(endpoint) + ", " + model.model();
  DoubtMultiplier(place, model.multiplier_millionths(), doubts);
  // A glob matches itself, so it can stand for the names that it covers.
  const std::string host = endpoint.hosts().empty() ? "" : endpoint.hosts(0);
  const Tariff& tariff = catalog.Resolve({host, model.model(), ""});
  if (!model.price_as().empty() && (!tariff.listing || !tariff.listing->family.empty())) {
    doubts.push_back(fmt::format(
        "{}: price_as {} is no model of the table{}", place, model.price_as(),
        tariff.listing ? ", so it takes the rates of " + tariff.listing->row->name() : ""));
    return;
  }
  const auto covered = [&](const v1::ModelPrice& row) {
    return GlobMatches(Lowercase(model.model()), row.name());
  };
  if (!tariff.listing && std::ranges::any_of(BundledTable().models(), covered)) return;
  std::vector<std::string> missing;
  for (const Tier& tier : kTiers) {
    Tokens one;
    one.*tier.tokens = 1;
    // A tier that the vendor's own list lacks is one that the model does not have.
    if (!tariff.listing && !PriceTokens(tariff, one, {})) missing.emplace_back(tier.name);
  }
  if (!missing.empty()) {
    doubts.push_back(fmt::format(
        "{}: no rate for {}, so a request that uses one is unpriced; give rates or price_as", place,
        Join(missing)));
  }
}

}  // namespace

std::vector<std::string> DescribeChanges(const v1::PricingOverrides& before,
                                         const v1::PricingOverrides& after) {
  std::map<std::string, std::pair<std::string, std::string>> both;
  for (const auto& [place, value] : ValuesOf(before)) both[place].first = value;
  for (const auto& [place, value] : ValuesOf(after)) both[place].second = value;
  std::vector<std::string> lines;
  for (const auto& [place, values] : both) {
    const auto& [was, is] = values;
    if (was == is) continue;
    lines.push_back(was.empty()  ? fmt::format("+ {} {}", place, is)
                    : is.empty() ? fmt::format("- {} {}", place, was)
                                 : fmt::format("~ {} {} -> {}", place, was, is));
  }
  if (lines.empty() && before.SerializeAsString() != after.SerializeAsString()) {
    lines.emplace_back("~ the order of the entries");
  }
  return lines;
}

std::vector<std::string> FindDoubts(const v1::Pricing& pricing,
                                    const std::vector<std::string>& hosts_in_use) {
  std::vector<std::string> known = hosts_in_use;
  known.insert(known.end(), kVendorHosts.begin(), kVendorHosts.end());
  Catalog catalog({}, pricing);
  std::vector<std::string> doubts;
  for (const v1::EndpointOverride& endpoint : pricing.overrides().endpoints()) {
    DoubtHosts(endpoint, known, doubts);
    DoubtMultiplier(NameOf(endpoint), endpoint.multiplier_millionths(), doubts);
    for (const v1::ModelOverride& model : endpoint.models()) {
      DoubtModel(endpoint, model, catalog, doubts);
    }
  }
  return doubts;
}

}  // namespace secateur::pricing
