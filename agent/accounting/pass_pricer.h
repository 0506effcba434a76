#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "agent/pipeline/record.h"
#include "common/pricing/catalog.h"

namespace secateur::agent {

// The prices of one request, which has usage. It borrows the catalog and the record.
class RequestPrices {
 public:
  RequestPrices(pricing::Catalog& catalog, const RequestRecord& record)
      : catalog_(catalog), record_(record), host_(pricing::HostAndPort(record.host, record.port)) {}

  std::optional<pricing::Charge> Cost() const { return catalog_.Price(Route(), *record_.usage); }
  // Valid until the catalog is next used.
  const pricing::Tariff& Tariff() const { return catalog_.Resolve(Route()); }
  std::optional<pricing::Charge> OfPass(const pricing::Pass& pass,
                                        const pricing::Tokens& tokens) const {
    return catalog_.PricePass(Route(), *record_.usage, pass, tokens);
  }

 private:
  pricing::ModelAtHost Route() const { return {host_, record_.model, record_.requested_model}; }

  pricing::Catalog& catalog_;
  const RequestRecord& record_;
  std::string host_;
};

// Prices one pass of a request as if it had been billed other tokens. It borrows what it is given.
class PassPricer {
 public:
  // A request that is not `priced` as a whole has no dollars of any kind.
  PassPricer(const RequestPrices& prices, const pricing::Pass& pass, bool priced)
      : prices_(prices), pass_(pass), priced_(priced) {}

  // Nothing if a rate is missing.
  std::optional<pricing::Picos> Price(const pricing::Tokens& tokens) const {
    const std::optional<pricing::Charge> charge =
        priced_ ? prices_.OfPass(pass_, tokens) : std::nullopt;
    return charge ? std::optional(charge->picos) : std::nullopt;
  }

  // How much dearer one way of billing it is than another; 0 if it is not, or cannot be priced.
  pricing::Picos Excess(const pricing::Tokens& dearer, const pricing::Tokens& cheaper) const {
    if (dearer == cheaper) return 0;
    const std::optional<pricing::Picos> high = Price(dearer);
    const std::optional<pricing::Picos> low = Price(cheaper);
    return high && low ? std::max<pricing::Picos>(*high - *low, 0) : 0;
  }

 private:
  const RequestPrices& prices_;
  const pricing::Pass& pass_;
  bool priced_;
};

}  // namespace secateur::agent
