#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "common/ledger/plan.h"
#include "common/sql/connection.h"
#include "secateur/v1/ledger_pages.pb.h"
#include "server/ledger/scratch.h"

// The `ledger` table.
//
// A row for each minute, host, model and client would make a month's query read millions of rows.
// So a row is a page: all that one owner had in one minute, hour or day, as a cell for each kind of
// traffic (a LedgerKey). An owner is a host, or a set of labels that hosts share. A query reads the
// coarsest pages that fit its window, and those of label sets unless it asks about hosts.
//
// What always holds: each figure is added to six pages (three lengths of time, two kinds of owner)
// in one transaction, so every way of reading a span gives the same total, to the micro.
namespace secateur::server {

// Who owns a page. Each name in `caller_names` has a scope of its own, from kFirstCaller up.
enum class Scope { kHost = 0, kLabelSet = 1, kFirstCaller = 2 };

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

// Pages being added to: each is read once, as late as may be, and stored once.
class PageEditor {
 public:
  PageEditor(sql::Connection& db, Scope scope) : db_(db), scope_(scope) {}

  // As Connection::Expect, for an Add at `time`.
  void Expect(int64_t time, int64_t owner);

  // The page that holds `time`, valid until Store.
  absl::StatusOr<const v1::LedgerPage*> Open(ledger::Grain grain, int64_t time, int64_t owner);

  // Adds to the cell at `finest` and at each coarser grain.
  void Add(ledger::Grain finest, int64_t time, int64_t owner, int64_t key, int64_t label_set,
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
    // Until `loaded`, only what is to be added.
    v1::LedgerPage* page = nullptr;
    bool loaded = false;
    size_t stored_bytes = 0;
  };

  Draft& DraftAt(const Place& place);
  std::array<sql::Value, 4> KeyOf(const Place& place) const;
  absl::Status Load(const Place& place, Draft& draft);

  sql::Connection& db_;
  const Scope scope_;
  Scratch scratch_;
  std::map<Place, Draft> pages_;
};

using VisitCell = absl::FunctionRef<void(int64_t start, int64_t owner, const v1::LedgerCell&)>;

// Visits the cells of the pages that `read` covers. Unless `by_key`, cells may be totals over keys.
absl::Status VisitCells(sql::Connection& db, Scope scope, const ledger::Read& read, bool by_key,
                        absl::FunctionRef<bool(int64_t owner)> wanted, VisitCell visit);

// The start of the first page of that grain from `time` on.
absl::StatusOr<std::optional<int64_t>> NextPage(sql::Connection& db, Scope scope,
                                                ledger::Grain grain, int64_t time);

// VisitCells for a small part of the fleet, without passing over the pages of the rest. `hosts` is
// sorted, and not empty.
absl::Status VisitCellsOfHosts(sql::Connection& db, std::span<const int64_t> hosts,
                               const ledger::Read& read, bool by_key, VisitCell visit);

}  // namespace secateur::server
