#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include "common/ledger/plan.h"
#include "common/ledger/sums.h"
#include "common/sql/connection.h"

// The `ledger` table.
//
// A row for each minute, host, model and client would make a month's query read millions of rows.
// So a row is a page: all that one owner had in one minute, hour or day, as a cell for each kind of
// traffic (a LedgerKey). An owner is a host, or a set of labels that hosts share. A query reads the
// coarsest pages that fit its window, and those of label sets unless it asks about hosts.
// An hour's page also has the sums of its first half, which spare a zone such as India's the
// minutes.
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

// One kind of traffic in a page, as v1::LedgerCell stores it.
struct Cell {
  // 0 in a total over all keys.
  int64_t key = 0;
  int64_t label_set = 0;
  ledger::Sums sums;
};

// Pages being added to: each is read once, as late as may be, and stored once.
class PageEditor {
 public:
  PageEditor(sql::Connection& db, Scope scope) : db_(db), scope_(scope) {}

  // As Connection::Expect, for an Add at `time`.
  void Expect(int64_t time, int64_t owner);

  // How many cells the owner has on the day that holds `time`; and whether one has that key.
  absl::StatusOr<size_t> CountCellsOfDay(int64_t time, int64_t owner);
  absl::StatusOr<bool> DayHasKey(int64_t time, int64_t owner, int64_t key);

  // Adds to the cell at `finest` and at each coarser grain.
  void Add(ledger::Grain finest, int64_t time, int64_t owner, const Cell& cell);

  size_t open_pages() const { return drafts_.size(); }

  // Leaves the editor empty, and ready for more.
  absl::Status Store(Cost& cost);

 private:
  // The grain, the start and the owner.
  using Place = std::tuple<int64_t, int64_t, int64_t>;
  // Indices into `cells_`.
  using CellList = absl::InlinedVector<uint32_t, 12>;

  struct Draft {
    Place place;
    // Until `loaded`, only what is to be added.
    CellList cells;
    CellList first_half;
    bool loaded = false;
    size_t stored_bytes = 0;
  };

  // The index of a page in `drafts_`.
  uint32_t DraftAt(ledger::Grain grain, int64_t time, int64_t owner);
  void AddTo(uint32_t draft, bool first_half, const Cell& cell);
  void ExpectPage(const Place& place);
  absl::Status Load(uint32_t draft);
  absl::Status StoreDraft(const Draft& draft, Cost& cost);

  sql::Connection& db_;
  const Scope scope_;
  std::vector<Draft> drafts_;
  absl::flat_hash_map<Place, uint32_t> draft_indices_;
  std::vector<Cell> cells_;
  // By twice the draft's index, plus one in a first half; the key; and the label set.
  absl::flat_hash_map<std::tuple<uint64_t, int64_t, int64_t>, uint32_t> cell_indices_;
  // These only keep their memory from one page to the next.
  std::vector<Cell> totals_;
  std::string stored_totals_, stored_cells_, stored_half_;
};

// The cell is valid during its visit.
using VisitCell = absl::FunctionRef<void(int64_t start, int64_t owner, const Cell&)>;

// Visits the cells of the pages that `read` covers. Unless `by_key`, cells may be totals over keys.
// A second half hour comes as its whole hour, and the opposite of the first half.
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
