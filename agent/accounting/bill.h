#pragma once

#include <string>
#include <vector>

#include "agent/accounting/names.h"
#include "agent/pipeline/record.h"
#include "common/pricing/catalog.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::agent {

// What one pass of a request adds to the ledger, apart from savings.
struct BillLine {
  // All but the list, which the journal knows.
  v1::LedgerKey key;
  // All but the dollars, which the journal rounds.
  v1::Counts counts;
  pricing::Picos cost = 0;
};

// Turns requests into ledger keys and counts. A key holds what its row's price rested on, so a pass
// by a second model, or at other rates, gets a row of its own. Not thread-safe.
class Biller {
 public:
  // Under one name, in a day. Further callers count as "(other)".
  static constexpr size_t kMaxCallers = 2000;

  // Never empty. The first line counts the request itself, and its key is that of the request's
  // savings too. `metered` says whether the record's usage can be believed.
  std::vector<BillLine> LinesOf(const RequestRecord& record, bool metered,
                                const std::string& client, pricing::Catalog& catalog);

  // Starts a new day's limits on names.
  void Forget();

 private:
  void Describe(pricing::Item& item, BillLine& line);

  Names models_{500};
  Names aliases_{500};
  Names modifiers_{50};
  std::vector<Names> callers_;
};

}  // namespace secateur::agent
