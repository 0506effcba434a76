#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "common/pricing/item.h"
#include "common/pricing/table.h"
#include "common/pricing/tariff.h"
#include "common/pricing/usage.h"
#include "secateur/v1/pricing.pb.h"

namespace secateur::pricing {

// Every price that one host knows. Not thread-safe, since it remembers what it has resolved.
class Catalog {
 public:
  // Of two entries that match equally well, the host's own wins.
  explicit Catalog(v1::PricingOverrides host = {}, v1::Pricing fleet = {});

  // Valid until the next call.
  const Tariff& Resolve(const ModelAtHost& route);

  // A request's bill, with an item for each pass. The first is for the pass that gave the answer,
  // and has the searches.
  std::vector<Item> Itemize(const ModelAtHost& route, const Usage& usage);

  // The sum of the items that have a price. Nothing if the first has none.
  std::optional<Charge> Price(const ModelAtHost& route, const Usage& usage);

  // What one pass of a request would cost with these tokens.
  std::optional<Charge> PricePass(const ModelAtHost& route, const Usage& usage, const Pass& pass,
                                  const Tokens& tokens);

 private:
  static ModelAtHost RouteOf(const ModelAtHost& route, const Pass& pass);
  Tariff Build(const ModelAtHost& route) const;

  v1::PricingOverrides host_;
  v1::PricingOverrides fleet_;
  std::unique_ptr<const Table> table_;
  std::unordered_map<std::string, Tariff> resolved_;
  std::string key_;
};

}  // namespace secateur::pricing
