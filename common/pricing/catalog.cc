#include "common/pricing/catalog.h"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "common/base/text.h"
#include "common/pricing/names.h"

namespace secateur::pricing {
namespace {

constexpr size_t kMaxResolved = 1024;
// No real name is longer, and matching globs against one costs time.
constexpr size_t kMaxNameBytes = 2048;

// An override that applies to a route.
struct Match {
  // The host's fit, then the model's.
  std::pair<Fit, Fit> fit;
  v1::ModelOverride entry;
  std::string origin;
};

void AddMatches(const v1::EndpointOverride& endpoint, std::string_view owner,
                std::string_view route_host, const std::vector<std::string>& models,
                std::vector<Match>& matches) {
  const auto [host_fit, host] = MatchHost(endpoint, route_host);
  if (host_fit == 0) return;
  const std::string origin =
      fmt::format("{}, {}", owner, host == "*" ? "any host" : fmt::format("host {}", host));
  for (const v1::ModelOverride& entry : endpoint.models()) {
    if (const Fit fit = BestFit(entry.model(), models); fit > 0) {
      matches.push_back({{host_fit, fit}, entry, origin + ", model " + entry.model()});
    }
  }
  if (endpoint.has_multiplier_millionths()) {
    matches.push_back({{host_fit, 0}, {}, origin});
    matches.back().entry.set_multiplier_millionths(endpoint.multiplier_millionths());
  }
}

// The best match that has a price gives it, under the best multiplier that outranks that match.
template <typename PriceIn>
Term FindTerm(const std::vector<Match>& matches, PriceIn price_in) {
  Term term;
  for (const Match& match : matches) {
    term.price = price_in(match.entry);
    if (term.price) {
      term.price_origin = match.origin;
      break;
    }
    if (!term.multiplier_millionths && match.entry.has_multiplier_millionths()) {
      term.multiplier_millionths = match.entry.multiplier_millionths();
      term.multiplier_origin = match.origin;
    }
  }
  return term;
}

}  // namespace

Catalog::Catalog(v1::PricingOverrides host, v1::Pricing fleet)
    : host_(std::move(host)),
      fleet_(std::move(*fleet.mutable_overrides())),
      table_(std::make_unique<Table>(std::move(*fleet.mutable_table()))) {}

Tariff Catalog::Build(const ModelAtHost& route) const {
  const std::vector<Spelling> answered = Spellings(route.model);
  const std::vector<Spelling> requested = Spellings(route.requested_model);
  const bool same_model = requested.back().name == answered.back().name;
  // A request for one listed model that another one answered says nothing of the price.
  const bool alias = !same_model && !route.requested_model.empty() &&
                     !table_->Find(route.host, route.requested_model);
  std::vector<std::string> names;
  if (same_model || alias) {
    for (const Spelling& spelling : requested) names.push_back(spelling.name);
  }
  for (const Spelling& spelling : answered) names.push_back(spelling.name);

  Tariff tariff;
  std::vector<Match> matches;
  for (const auto& endpoint : host_.endpoints()) {
    AddMatches(endpoint, "the host's file", route.host, names, matches);
  }
  tariff.host_prices = !matches.empty();
  for (const auto& endpoint : fleet_.endpoints()) {
    AddMatches(endpoint, "the fleet's prices", route.host, names, matches);
  }
  std::ranges::stable_sort(matches, std::greater(), &Match::fit);

  // A cloud's name for the model carries its region, and the answer's name a date that can matter.
  const bool cloud_name = same_model && IsBedrockId(route.requested_model);
  std::string_view listed = cloud_name ? route.requested_model : route.model;
  for (const Match& match : matches) {
    if (match.entry.price_as().empty()) continue;
    listed = match.entry.price_as();
    tariff.alias_origin = match.origin;
    break;
  }
  tariff.listing = table_->Find(route.host, listed);
  const std::string host = HostName(route.host);
  if (host.ends_with(".api.openai.com")) tariff.region = host.substr(0, host.find('.'));
  if (IsRegionalVertex(host)) tariff.region = "regional";
  for (size_t i = 0; i < kTiers.size(); ++i) {
    tariff.tiers[i] = FindTerm(
        matches, [&](const v1::ModelOverride& entry) { return kTiers[i].In(entry.rates()); });
  }
  tariff.search = FindTerm(matches, [](const v1::ModelOverride& entry) {
    return entry.has_search_micros() ? std::optional(entry.search_micros()) : std::nullopt;
  });
  return tariff;
}

const Tariff& Catalog::Resolve(const ModelAtHost& route) {
  const ModelAtHost bounded{route.host, route.model.substr(0, kMaxNameBytes),
                            route.requested_model.substr(0, kMaxNameBytes)};
  key_.assign(bounded.host).append(1, '\0').append(bounded.model);
  key_.append(1, '\0').append(bounded.requested_model);
  if (const auto known = resolved_.find(key_); known != resolved_.end()) return known->second;
  if (resolved_.size() == kMaxResolved) resolved_.clear();
  return resolved_.emplace(key_, Build(bounded)).first->second;
}

ModelAtHost Catalog::RouteOf(const ModelAtHost& route, const Pass& pass) {
  // An answer may give the same model with a date and without.
  const bool own_model = pass.model.empty() || pass.model == route.model ||
                         Spellings(pass.model).back().name == Spellings(route.model).back().name;
  return own_model ? route : ModelAtHost{route.host, pass.model, ""};
}

std::optional<Charge> Catalog::PricePass(const ModelAtHost& route, const Usage& usage,
                                         const Pass& pass, const Tokens& tokens) {
  return PriceTokens(Resolve(RouteOf(route, pass)), tokens, usage);
}

std::vector<Item> Catalog::Itemize(const ModelAtHost& route, const Usage& usage) {
  // The last pass of the request's own model gave the answer.
  const auto main = std::find_if(usage.passes.rbegin(), usage.passes.rend(), [&](const Pass& pass) {
    return pass.carries_tools && RouteOf(route, pass).model == route.model;
  });
  const Pass none;
  const Pass* const answer = main == usage.passes.rend() ? &none : &*main;
  std::vector<Item> items;
  const auto add = [&](const Pass& pass, int64_t searches) {
    const ModelAtHost own = RouteOf(route, pass);
    const Tariff& tariff = Resolve(own);
    items.push_back(PriceItem(tariff, BasisOf(tariff, own, usage, pass.tokens.Prompt()),
                              pass.tokens, searches));
    items.back().model = own.model;
  };
  add(*answer, usage.web_searches);
  for (const Pass& pass : usage.passes) {
    if (&pass != answer) add(pass, 0);
  }
  return items;
}

std::optional<Charge> Catalog::Price(const ModelAtHost& route, const Usage& usage) {
  const std::vector<Item> items = Itemize(route, usage);
  if (!items.front().charge) return std::nullopt;
  Charge total;
  for (const Item& item : items) total.Add(item.charge.value_or(Charge{}));
  return total;
}

}  // namespace secateur::pricing
