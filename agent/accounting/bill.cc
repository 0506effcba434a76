#include "agent/accounting/bill.h"

#include <utility>

#include "common/ledger/items.h"

namespace secateur::agent {
namespace {

// `answer` is null if the request has no usage.
void CountRequest(const RequestRecord& record, const pricing::Item* answer, v1::Counts& counts) {
  const bool failed = record.outcome == Outcome::kFailed;
  counts.set_requests(1);
  counts.set_errors(failed);
  if (failed && answer == nullptr) return;
  if (record.subscription) {
    counts.set_subscription_requests(1);
    counts.set_unknown_billing_requests(record.billing_unknown);
  } else if (answer == nullptr) {
    counts.set_unmetered_requests(1);
  } else if (!answer->charge) {
    counts.set_unpriced_requests(1);
  } else {
    const pricing::Provenance provenance = answer->charge->provenance;
    counts.set_priced_requests(1);
    counts.set_configured_rate_requests(provenance == pricing::Provenance::kConfigured);
    counts.set_family_rate_requests(provenance == pricing::Provenance::kFamily);
  }
}

}  // namespace

std::vector<BillLine> Biller::LinesOf(const RequestRecord& record, bool metered,
                                      const std::string& client, pricing::Catalog& catalog) {
  std::vector<BillLine> lines(1);
  v1::LedgerKey& key = lines[0].key;
  key.set_endpoint(record.host);
  key.set_client(client);
  key.set_subscription(record.subscription);
  key.set_billing_unknown(record.billing_unknown);
  for (size_t i = 0; i < record.callers.size(); ++i) {
    if (i == callers_.size()) callers_.emplace_back(kMaxCallers);
    const auto& [name, value] = record.callers[i];
    v1::CallerValue& caller = *key.add_callers();
    caller.set_name(name);
    if (!value.empty()) caller.set_value(callers_[i].Admit(value));
  }
  if (!metered || !record.usage) {
    key.set_model(models_.Admit(record.model));
    CountRequest(record, nullptr, lines[0].counts);
    return lines;
  }

  const std::string host = pricing::HostAndPort(record.host, record.port);
  std::vector<pricing::Item> items =
      catalog.Itemize({host, record.model, record.requested_model}, *record.usage);
  while (lines.size() < items.size()) lines.push_back({.key = lines[0].key});
  CountRequest(record, items.data(), lines[0].counts);
  for (size_t i = 0; i < items.size(); ++i) {
    if (i > 0 && !items[i].charge) lines[i].counts.set_unpriced_extras(1);
    Describe(items[i], lines[i]);
  }
  return lines;
}

void Biller::Describe(pricing::Item& item, BillLine& line) {
  ledger::AddQuantities(item, line.counts);
  line.cost = item.charge ? item.charge->picos : 0;
  line.key.set_model(models_.Admit(item.model));
  v1::PriceBasis& basis = *line.key.mutable_basis() = std::move(item.basis);
  if (!basis.requested_model().empty()) {
    basis.set_requested_model(aliases_.Admit(basis.requested_model()));
  }
  for (std::string* word :
       {basis.mutable_service_tier(), basis.mutable_speed(), basis.mutable_region()}) {
    if (!word->empty()) *word = modifiers_.Admit(*word);
  }
}

void Biller::Forget() {
  models_.Forget();
  aliases_.Forget();
  modifiers_.Forget();
  callers_.clear();
}

}  // namespace secateur::agent
