#include "common/ledger/prices_in_use.h"
#include "common/pricing/explain.h"
#include "common/pricing/limits.h"
#include "secateur/v1/admin_prices.pb.h"
#include "secateur/v1/ledger.pb.h"
#include "server/admin/config_change.h"
#include "server/admin/handlers.h"
#include "server/ledger/usage.h"
#include "server/store/settings.h"

namespace secateur::server {
namespace {

constexpr int kMaxPrices = 500;

v1::RateTable WithoutRows(v1::RateTable table) {
  table.clear_models();
  return table;
}

absl::Status AddPricesInUse(Call& call, const std::string& hosts, pricing::Catalog& catalog,
                            v1::ListPricesResponse& response) {
  v1::UsageQuery query;
  query.set_window("30d");
  query.set_hosts(hosts);
  ASSIGN_OR_RETURN(const std::vector<v1::LedgerRow> rows,
                   SumByKey(call.db, query, call.now, call.fleet.forget_hosts_after));
  for (v1::PriceExplanation& price : ledger::PricesInUse(rows, catalog)) {
    if (response.prices_size() < kMaxPrices) *response.add_prices() = std::move(price);
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::ListPricesResponse> ListPrices(Call& call,
                                                  const v1::ListPricesRequest& request) {
  ASSIGN_OR_RETURN(v1::Pricing fleet, GetPricing(call.db));
  v1::ListPricesResponse response;
  *response.mutable_overrides() = fleet.overrides();
  *response.mutable_bundled_table() = WithoutRows(pricing::BundledTable());
  if (fleet.has_table()) *response.mutable_imported_table() = WithoutRows(fleet.table());
  pricing::Catalog catalog({}, std::move(fleet));
  if (request.model().empty()) {
    RETURN_IF_ERROR(AddPricesInUse(call, request.hosts(), catalog, response));
  } else {
    *response.add_prices() = pricing::Explain(catalog, request.host(), request.model());
  }
  return response;
}

absl::StatusOr<v1::GetPricingResponse> ReadPricing(Call& call, const v1::GetPricingRequest&) {
  v1::GetPricingResponse response;
  ASSIGN_OR_RETURN(*response.mutable_pricing(), GetPricing(call.db));
  response.set_version(VersionOf(response.pricing().SerializeAsString()));
  return response;
}

absl::StatusOr<v1::SetPricingResponse> WritePricing(Call& call,
                                                    const v1::SetPricingRequest& request) {
  RETURN_IF_ERROR(pricing::Validate(request.pricing()));
  ASSIGN_OR_RETURN(const v1::GetPricingResponse stored, ReadPricing(call, {}));
  if (!request.expected_version().empty() && request.expected_version() != stored.version()) {
    return absl::AbortedError("someone else has just changed the prices; try again");
  }
  v1::SetPricingResponse response;
  response.set_version(VersionOf(request.pricing().SerializeAsString()));
  if (response.version() != stored.version())
    RETURN_IF_ERROR(StorePricing(call, request.pricing()));
  return response;
}

}  // namespace

void AddPriceHandlers(Api& api) {
  api.Reads(v1::ROLE_VIEWER, ListPrices);
  api.Reads(v1::ROLE_VIEWER, ReadPricing);
  api.Writes(v1::ROLE_OPERATOR, WritePricing);
}

}  // namespace secateur::server
