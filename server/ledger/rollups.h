#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "server/ledger/keys.h"
#include "server/ledger/pages.h"

namespace secateur::server {

// The sums that spare most queries the pages of single hosts: by label set, and by each caller.
// Their cells' keys have no callers, or one page would hold every caller in the fleet. All hosts
// share these pages, so they are only read and written at the end of a transaction.
class Rollups {
 public:
  // In the whole fleet. Traffic under a further name is booked as if it had none.
  static constexpr size_t kMaxCallerNames = 32;

  Rollups(sql::Connection& db, Keys& keys) : db_(db), keys_(keys) {}

  // Adds to the rows of `finest` and of each coarser grain.
  absl::Status Add(ledger::Grain finest, int64_t time, int64_t label_set, const v1::LedgerKey& key,
                   const v1::Counts& counts, Cost& cost);

  absl::Status Store();

 private:
  PageEditor& PagesOf(Scope scope) { return pages_.try_emplace(scope, db_, scope).first->second; }
  absl::StatusOr<std::optional<Scope>> ScopeOf(const std::string& caller_name);

  sql::Connection& db_;
  Keys& keys_;
  std::map<std::string, Scope> scopes_;
  std::map<Scope, PageEditor> pages_;
};

}  // namespace secateur::server
