#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "common/pricing/table.h"
#include "common/pricing/tariff.h"
#include "common/pricing/usage.h"
#include "secateur/v1/pricing.pb.h"

namespace secateur::pricing {

// Where a request went, and to which model.
struct ModelAtHost {
  std::string_view host;
  // The answer's.
  std::string_view model;
  // The request's, which may name a cloud's region or be a gateway's alias; or empty.
  std::string_view requested_model;
};

// Every price that one host knows. Not thread-safe, since it remembers what it has resolved.
class Catalog {
 public:
  // Of two entries that match equally well, the host's own wins.
  explicit Catalog(v1::PricingOverrides host = {}, v1::Pricing fleet = {});

  // Valid until the next call.
  const Tariff& Resolve(const ModelAtHost& route);

  // What a request cost. Nothing if any part of it has no price.
  std::optional<Charge> Price(const ModelAtHost& route, const Usage& usage);

  // What one pass of a request would cost with these tokens.
  std::optional<Charge> PricePass(const ModelAtHost& route, const Usage& usage, const Pass& pass,
                                  const Tokens& tokens);

 private:
  Tariff Build(const ModelAtHost& route) const;

  v1::PricingOverrides host_;
  v1::PricingOverrides fleet_;
  std::unique_ptr<const Table> table_;
  std::unordered_map<std::string, Tariff> resolved_;
  std::string key_;
};

}  // namespace secateur::pricing
