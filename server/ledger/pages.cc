#include "server/ledger/pages.h"

#include "common/base/status.h"
#include "common/ledger/counts.h"
#include "common/rpc/schema/schema.h"

namespace secateur::server {
namespace {

constexpr int64_t kRowWork = 1024;
constexpr int64_t kRowOverheadBytes = 24;
constexpr int kFewestCellsToTotal = 3;

void AddCell(int64_t key, int64_t label_set, const v1::Counts& counts, v1::LedgerPage& page) {
  for (v1::LedgerCell& cell : *page.mutable_cells()) {
    if (cell.key() == key && cell.label_set() == label_set) {
      return ledger::Add(counts, *cell.mutable_counts());
    }
  }
  v1::LedgerCell& cell = *page.add_cells();
  cell.set_key(key);
  cell.set_label_set(label_set);
  ledger::Add(counts, *cell.mutable_counts());
}

std::string Packed(v1::LedgerPage& page) {
  for (v1::LedgerCell& cell : *page.mutable_cells()) cell.mutable_counts()->clear_net_micros();
  return page.SerializeAsString();
}

std::string PackedTotals(const v1::LedgerPage& page) {
  if (page.cells_size() < kFewestCellsToTotal) return "";
  v1::LedgerPage totals;
  for (const v1::LedgerCell& cell : page.cells())
    AddCell(0, cell.label_set(), cell.counts(), totals);
  return Packed(totals);
}

}  // namespace

void Cost::AddRow(size_t before, size_t after) {
  work += kRowWork + static_cast<int64_t>(after);
  growth += static_cast<int64_t>(after) - static_cast<int64_t>(before) +
            (before == 0 ? kRowOverheadBytes : 0);
}

absl::StatusOr<v1::LedgerPage*> PageEditor::Open(ledger::Grain grain, int64_t time, int64_t owner) {
  const Place place{.grain = grain, .start = ledger::RowStart(time, grain), .owner = owner};
  const auto [entry, added] = pages_.try_emplace(place);
  Draft& draft = entry->second;
  if (!added) return &draft.page;
  absl::Status parsed;
  RETURN_IF_ERROR(db_.Query(
      "SELECT totals, cells FROM ledger WHERE scope = ? AND grain = ? AND start = ? AND owner = ?",
      {static_cast<int>(scope_), static_cast<int64_t>(grain), place.start, owner},
      [&](const sql::Row& row) {
        draft.stored_bytes = row.View(0).size() + row.View(1).size();
        parsed = rpc::Parse(row.View(1), draft.page);
      }));
  RETURN_IF_ERROR(parsed);
  return &draft.page;
}

absl::Status PageEditor::Add(int64_t time, int64_t owner, int64_t key, int64_t label_set,
                             const v1::Counts& counts) {
  for (const ledger::Grain grain : kGrains) {
    ASSIGN_OR_RETURN(v1::LedgerPage* const page, Open(grain, time, owner));
    AddCell(key, label_set, counts, *page);
  }
  return absl::OkStatus();
}

absl::Status PageEditor::Store(Cost& cost) {
  for (auto& [place, draft] : pages_) {
    const std::string totals = PackedTotals(draft.page);
    const std::string cells = Packed(draft.page);
    RETURN_IF_ERROR(db_.Execute(
        "INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (scope, grain, start, owner) "
        "DO UPDATE SET totals = excluded.totals, cells = excluded.cells",
        {static_cast<int>(scope_), static_cast<int64_t>(place.grain), place.start, place.owner,
         sql::Blob{totals}, sql::Blob{cells}}));
    cost.AddRow(draft.stored_bytes, totals.size() + cells.size());
  }
  pages_.clear();
  return absl::OkStatus();
}

absl::Status VisitCells(
    sql::Connection& db, Scope scope, const ledger::Read& read, bool by_key,
    absl::FunctionRef<bool(int64_t owner)> wanted,
    absl::FunctionRef<void(int64_t start, int64_t owner, const v1::LedgerCell&)> visit) {
  constexpr std::string_view kByKey =
      "SELECT start, owner, cells FROM ledger "
      "WHERE scope = ? AND grain = ? AND start >= ? AND start < ?";
  constexpr std::string_view kTotals =
      "SELECT start, owner, CASE WHEN LENGTH(totals) > 0 THEN totals ELSE cells END FROM ledger "
      "WHERE scope = ? AND grain = ? AND start >= ? AND start < ?";
  v1::LedgerPage page;
  absl::Status parsed;
  RETURN_IF_ERROR(
      db.Query(by_key ? kByKey : kTotals,
               {static_cast<int>(scope), static_cast<int64_t>(read.grain), read.from, read.to},
               [&](const sql::Row& row) {
                 const int64_t owner = row.Int(1);
                 if (!wanted(owner)) return;
                 parsed.Update(rpc::Parse(row.View(2), page));
                 const int64_t start = row.Int(0);
                 for (const v1::LedgerCell& cell : page.cells()) visit(start, owner, cell);
               }));
  return parsed;
}

}  // namespace secateur::server
