#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_map.h>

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

  // Adds a host's cell, whose key is `key`, to the rows of `finest` and of each coarser grain.
  absl::Status Add(ledger::Grain finest, int64_t time, const v1::LedgerKey& key, Cell cell,
                   Cost& cost);

  absl::Status Store();

 private:
  // Where the figures of one key go: under which key, and to which callers' pages.
  struct Route {
    int64_t key = 0;
    std::vector<std::pair<PageEditor*, int64_t>> callers;
  };

  absl::StatusOr<Route> RouteOf(const v1::LedgerKey& key, Cost& cost);
  PageEditor& PagesOf(Scope scope) { return pages_.try_emplace(scope, db_, scope).first->second; }
  absl::StatusOr<std::optional<Scope>> ScopeOf(const std::string& caller_name);

  sql::Connection& db_;
  Keys& keys_;
  std::map<std::string, Scope> scopes_;
  std::map<Scope, PageEditor> pages_;
  absl::flat_hash_map<int64_t, Route> routes_;
};

}  // namespace secateur::server
