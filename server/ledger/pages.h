#pragma once

#include <cstdint>
#include <map>
#include <string_view>

#include "common/ledger/plan.h"
#include "common/sql/connection.h"
#include "secateur/v1/ledger_pages.pb.h"

// The `ledger` table.
namespace secateur::server {

enum class Scope { kHost = 0, kLabelSet = 1 };

inline constexpr ledger::Grain kGrains[] = {ledger::Grain::kMinute, ledger::Grain::kHour,
                                            ledger::Grain::kDay};

// What some writing cost.
struct Cost {
  // Bytes handled, with a fixed charge for each database row.
  int64_t work = 0;
  // Bytes by which the database grew.
  int64_t growth = 0;

  // For a row that had `before` bytes, or 0 if it is new.
  void AddRow(size_t before, size_t after);
};

// Pages being changed: each is read once and stored once.
class PageEditor {
 public:
  PageEditor(sql::Connection& db, Scope scope) : db_(db), scope_(scope) {}

  // The page that holds `time`, valid until Store.
  absl::StatusOr<v1::LedgerPage*> Open(ledger::Grain grain, int64_t time, int64_t owner);

  // Adds to the cell at every grain.
  absl::Status Add(int64_t time, int64_t owner, int64_t key, int64_t label_set,
                   const v1::Counts& counts);

  size_t open_pages() const { return pages_.size(); }

  absl::Status Store(Cost& cost);

 private:
  struct Place {
    ledger::Grain grain;
    int64_t start;
    int64_t owner;
    auto operator<=>(const Place&) const = default;
  };
  struct Draft {
    v1::LedgerPage page;
    size_t stored_bytes = 0;
  };

  sql::Connection& db_;
  const Scope scope_;
  std::map<Place, Draft> pages_;
};

// Visits the cells of the pages that `read` covers. Unless `by_key`, cells may be totals over keys.
absl::Status VisitCells(
    sql::Connection& db, Scope scope, const ledger::Read& read, bool by_key,
    absl::FunctionRef<bool(int64_t owner)> wanted,
    absl::FunctionRef<void(int64_t start, int64_t owner, const v1::LedgerCell&)> visit);

}  // namespace secateur::server
