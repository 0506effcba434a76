#include "common/pricing/catalog.h"

#include <algorithm>
#include <limits>
#include <vector>

#include <fmt/core.h>

#include "common/base/text.h"
#include "common/pricing/names.h"

namespace secateur::pricing {
namespace {

constexpr size_t kMaxResolved = 1024;
// No real name is longer, and matching globs against one costs time.
constexpr size_t kMaxNameBytes = 2048;

// How closely a pattern fits: any exact name beats any glob, and a longer glob a shorter one.
// 0 is not at all.
using Fit = size_t;

Fit BestFit(std::string_view pattern, const std::vector<std::string>& names) {
  const std::string lower = Lowercase(pattern);
  for (size_t i = 0; i < names.size(); ++i) {
    if (lower == names[i]) return std::numeric_limits<Fit>::max() - i;
  }
  const auto matches = [&](const std::string& name) { return GlobMatches(lower, name); };
  return std::ranges::any_of(names, matches) ? lower.size() : 0;
}

// An override that applies to a route.
struct Match {
  // The host's fit, then the model's.
  std::pair<Fit, Fit> fit;
  v1::ModelOverride entry;
  std::string origin;
};

void AddMatches(const v1::EndpointOverride& endpoint, std::string_view owner,
                const std::vector<std::string>& hosts, const std::vector<std::string>& models,
                std::vector<Match>& matches) {
  Fit host_fit = endpoint.hosts().empty() ? BestFit("*", hosts) : 0;
  std::string_view host = "*";
  for (const std::string& pattern : endpoint.hosts()) {
    if (const Fit fit = BestFit(pattern, hosts); fit > host_fit) {
      host_fit = fit;
      host = pattern;
    }
  }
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

  const std::vector<std::string> hosts = {Lowercase(route.host), HostName(route.host)};
  std::vector<Match> matches;
  for (const auto& endpoint : host_.endpoints()) {
    AddMatches(endpoint, "the host's file", hosts, names, matches);
  }
  for (const auto& endpoint : fleet_.endpoints()) {
    AddMatches(endpoint, "the fleet's prices", hosts, names, matches);
  }
  std::ranges::stable_sort(matches, std::greater(), &Match::fit);

  Tariff tariff;
  // A cloud's name for the model carries its region, and the answer's name a date that can matter.
  const bool cloud_name =
      same_model && route.requested_model.find("anthropic.") != std::string_view::npos;
  std::string_view listed = cloud_name ? route.requested_model : route.model;
  for (const Match& match : matches) {
    if (match.entry.price_as().empty()) continue;
    listed = match.entry.price_as();
    tariff.alias_origin = match.origin;
    break;
  }
  tariff.listing = table_->Find(route.host, listed);
  if (hosts[1].ends_with(".api.openai.com")) tariff.region = hosts[1].substr(0, hosts[1].find('.'));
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

std::optional<Charge> Catalog::PricePass(const ModelAtHost& route, const Usage& usage,
                                         const Pass& pass, const Tokens& tokens) {
  const bool own_model = pass.model.empty() || pass.model == route.model;
  return PriceTokens(Resolve(own_model ? route : ModelAtHost{route.host, pass.model, ""}), tokens,
                     usage);
}

std::optional<Charge> Catalog::Price(const ModelAtHost& route, const Usage& usage) {
  std::optional<Charge> total = PriceSearches(Resolve(route), usage.web_searches);
  for (const Pass& pass : usage.passes) {
    const std::optional<Charge> charge = PricePass(route, usage, pass, pass.tokens);
    if (!total || !charge) return std::nullopt;
    total->Add(*charge);
  }
  return total;
}

}  // namespace secateur::pricing
