#include "server/ledger/pages.h"

#include <algorithm>
#include <array>
#include <numeric>

#include <absl/strings/str_join.h>

#include "common/base/status.h"
#include "secateur/v1/ledger_pages.pb.h"

namespace secateur::server {
namespace {

using ledger::Grain;
using ledger::RowStart;

constexpr int64_t kRowWork = 1024;
constexpr int64_t kRowOverheadBytes = 24;
constexpr size_t kFewestCellsToTotal = 3;
constexpr int64_t kHalfHour = static_cast<int64_t>(Grain::kHalfHour);

constexpr std::string_view kSelectPage =
    "SELECT LENGTH(totals), cells, first_half FROM ledger "
    "WHERE scope = ? AND grain = ? AND start = ? AND owner = ?";

absl::Status Damaged() { return absl::DataLossError("unreadable LedgerPage"); }

// Reads each cell of a serialised v1::LedgerPage into `cell`, and calls `visit`. False if the page
// is damaged.
bool ReadPage(std::string_view page, Cell& cell, auto visit) {
  ledger::wire::Reader cells(page);
  while (cells.Next()) {
    cell.key = cell.label_set = 0;
    cell.sums.Clear();
    ledger::wire::Reader fields(cells.message());
    while (fields.Next()) {
      if (fields.field() == v1::LedgerCell::kKeyFieldNumber) cell.key = fields.number();
      if (fields.field() == v1::LedgerCell::kLabelSetFieldNumber) cell.label_set = fields.number();
      if (fields.field() == v1::LedgerCell::kCountsFieldNumber &&
          !cell.sums.AddEncoded(fields.message())) {
        return false;
      }
    }
    if (!fields.ok()) return false;
    visit();
  }
  return cells.ok();
}

void AppendCell(const Cell& cell, std::string& page) {
  using ledger::wire::kMaxNumberBytes;
  std::array<char, ledger::Sums::kMaxBytes> counts;
  const size_t counts_size = cell.sums.Encode(counts.data()) - counts.data();
  std::array<char, 3 * kMaxNumberBytes> fields;
  char* end = ledger::wire::PutNumber(v1::LedgerCell::kKeyFieldNumber, cell.key, fields.data());
  end = ledger::wire::PutNumber(v1::LedgerCell::kLabelSetFieldNumber, cell.label_set, end);
  end = ledger::wire::PutHeader(v1::LedgerCell::kCountsFieldNumber, counts_size, end);
  const size_t fields_size = end - fields.data();
  std::array<char, kMaxNumberBytes> header;
  end = ledger::wire::PutHeader(v1::LedgerPage::kCellsFieldNumber, fields_size + counts_size,
                                header.data());
  page.append(header.data(), end - header.data());
  page.append(fields.data(), fields_size).append(counts.data(), counts_size);
}

// Other owners are many, so their first halves hold only totals.
bool HasHalvesByKey(Scope scope) { return scope == Scope::kLabelSet; }

// Turns a Read into a query for pages, and their rows into cells.
class PageReader {
 public:
  PageReader(Scope scope, const ledger::Read& read, bool by_key) : read_(read), by_key_(by_key) {
    if (read.grain == Grain::kHalfHour && by_key && !HasHalvesByKey(scope)) {
      read_.grain = Grain::kMinute;
    }
  }

  std::string Columns() const {
    return fmt::format(
        "start, owner, {}{}",
        by_key_ ? "cells" : "CASE WHEN LENGTH(totals) > 0 THEN totals ELSE cells END",
        in_halves() ? ", first_half" : "");
  }

  // Of the pages.
  int64_t grain() const { return static_cast<int64_t>(in_halves() ? Grain::kHour : read_.grain); }
  int64_t from() const { return in_halves() ? RowStart(read_.from, Grain::kHour) : read_.from; }

  absl::Status Run(sql::Connection& db, std::string_view sql, sql::Values values,
                   absl::FunctionRef<bool(int64_t owner)> wanted, VisitCell visit) const {
    Cell cell;
    bool sound = true;
    RETURN_IF_ERROR(db.Scan(sql, values, [&](const sql::Row& row) {
      const int64_t owner = row.Int(1);
      if (!wanted(owner)) return;
      const int64_t start = row.Int(0);
      // The time at which the whole page counts.
      const int64_t whole = in_halves() ? start + kHalfHour : start;
      if (whole < read_.to)
        sound &= ReadPage(row.View(2), cell, [&] { visit(whole, owner, cell); });
      if (!in_halves()) return;
      sound &= ReadPage(row.View(3), cell, [&] {
        if (start >= read_.from) visit(start, owner, cell);
        cell.sums.SetToOpposite(cell.sums);
        if (whole < read_.to) visit(whole, owner, cell);
      });
    }));
    return sound ? absl::OkStatus() : Damaged();
  }

 private:
  bool in_halves() const { return read_.grain == Grain::kHalfHour; }

  ledger::Read read_;
  const bool by_key_;
};

}  // namespace

void Cost::AddRow(size_t before, size_t after) {
  work += kRowWork + static_cast<int64_t>(after);
  growth += static_cast<int64_t>(after) - static_cast<int64_t>(before) +
            (before == 0 ? kRowOverheadBytes : 0);
}

void PageEditor::Expect(int64_t time, int64_t owner) {
  for (const Grain grain : kGrains) {
    ExpectPage({static_cast<int64_t>(grain), RowStart(time, grain), owner});
  }
}

absl::StatusOr<size_t> PageEditor::CountCellsOfDay(int64_t time, int64_t owner) {
  const uint32_t day = DraftAt(Grain::kDay, time, owner);
  RETURN_IF_ERROR(Load(day));
  return drafts_[day].cells.size();
}

absl::StatusOr<bool> PageEditor::DayHasKey(int64_t time, int64_t owner, int64_t key) {
  const uint32_t day = DraftAt(Grain::kDay, time, owner);
  RETURN_IF_ERROR(Load(day));
  return std::ranges::any_of(drafts_[day].cells,
                             [&](uint32_t cell) { return cells_[cell].key == key; });
}

void PageEditor::Add(Grain finest, int64_t time, int64_t owner, const Cell& cell) {
  for (const Grain grain : kGrains) {
    if (grain < finest) continue;
    const uint32_t draft = DraftAt(grain, time, owner);
    AddTo(draft, /*first_half=*/false, cell);
    if (grain == Grain::kHour && finest == Grain::kMinute &&
        time - RowStart(time, grain) < kHalfHour) {
      AddTo(draft, /*first_half=*/true, cell);
    }
  }
}

absl::Status PageEditor::Store(Cost& cost) {
  // In the order of the table's key, so that neighbours are written together.
  absl::InlinedVector<uint32_t, 8> order(drafts_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](uint32_t draft) { return drafts_[draft].place; });
  for (const uint32_t draft : order) {
    if (!drafts_[draft].loaded) ExpectPage(drafts_[draft].place);
  }
  const size_t added_cells = cells_.size();
  for (const uint32_t draft : order) {
    RETURN_IF_ERROR(Load(draft));
    RETURN_IF_ERROR(StoreDraft(drafts_[draft], cost));
    // Those that were only loaded now need not stay in memory.
    cells_.resize(added_cells);
  }
  drafts_.clear();
  draft_indices_.clear();
  cells_.clear();
  cell_indices_.clear();
  return absl::OkStatus();
}

uint32_t PageEditor::DraftAt(Grain grain, int64_t time, int64_t owner) {
  const Place place{static_cast<int64_t>(grain), RowStart(time, grain), owner};
  const auto [entry, added] =
      draft_indices_.try_emplace(place, static_cast<uint32_t>(drafts_.size()));
  if (added) drafts_.emplace_back().place = place;
  return entry->second;
}

void PageEditor::AddTo(uint32_t draft, bool first_half, const Cell& cell) {
  const int64_t key = first_half && !HasHalvesByKey(scope_) ? 0 : cell.key;
  const auto [entry, added] =
      cell_indices_.try_emplace({uint64_t{draft} * 2 + (first_half ? 1 : 0), key, cell.label_set},
                                static_cast<uint32_t>(cells_.size()));
  if (!added) return cells_[entry->second].sums.Add(cell.sums);
  cells_.emplace_back(cell).key = key;
  (first_half ? drafts_[draft].first_half : drafts_[draft].cells).push_back(entry->second);
}

void PageEditor::ExpectPage(const Place& place) {
  const auto& [grain, start, owner] = place;
  db_.Expect(kSelectPage, {static_cast<int>(scope_), grain, start, owner});
}

absl::Status PageEditor::Load(uint32_t draft) {
  if (std::exchange(drafts_[draft].loaded, true)) return absl::OkStatus();
  const auto& [grain, start, owner] = drafts_[draft].place;
  bool sound = true;
  RETURN_IF_ERROR(db_.Query(
      kSelectPage, {static_cast<int>(scope_), grain, start, owner}, [&](const sql::Row& row) {
        const std::string_view cells = row.View(1);
        const std::string_view first_half = row.View(2);
        drafts_[draft].stored_bytes = row.Int(0) + cells.size() + first_half.size();
        Cell cell;
        sound = ReadPage(cells, cell, [&] { AddTo(draft, /*first_half=*/false, cell); }) &&
                ReadPage(first_half, cell, [&] { AddTo(draft, /*first_half=*/true, cell); });
      }));
  return sound ? absl::OkStatus() : Damaged();
}

absl::Status PageEditor::StoreDraft(const Draft& draft, Cost& cost) {
  totals_.clear();
  for (std::string* bytes : {&stored_totals_, &stored_cells_, &stored_half_}) bytes->clear();
  for (const uint32_t index : draft.cells) {
    const Cell& cell = cells_[index];
    AppendCell(cell, stored_cells_);
    if (draft.cells.size() < kFewestCellsToTotal) continue;
    const auto total = std::ranges::find(totals_, cell.label_set, &Cell::label_set);
    if (total == totals_.end()) {
      totals_.emplace_back(cell).key = 0;
    } else {
      total->sums.Add(cell.sums);
    }
  }
  for (const Cell& total : totals_) AppendCell(total, stored_totals_);
  for (const uint32_t index : draft.first_half) AppendCell(cells_[index], stored_half_);
  cost.AddRow(draft.stored_bytes,
              stored_totals_.size() + stored_cells_.size() + stored_half_.size());
  const auto& [grain, start, owner] = draft.place;
  return db_.WriteRow(
      "INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT (scope, grain, start, owner) "
      "DO UPDATE SET totals = excluded.totals, cells = excluded.cells, "
      "first_half = excluded.first_half",
      {static_cast<int>(scope_), grain, start, owner, sql::Blob{stored_totals_},
       sql::Blob{stored_cells_}, sql::Blob{stored_half_}});
}

absl::Status VisitCells(sql::Connection& db, Scope scope, const ledger::Read& read, bool by_key,
                        absl::FunctionRef<bool(int64_t owner)> wanted, VisitCell visit) {
  const PageReader pages(scope, read, by_key);
  return pages.Run(
      db,
      fmt::format(
          "SELECT {} FROM ledger WHERE scope = ? AND grain = ? AND start >= ? AND start < ?",
          pages.Columns()),
      {static_cast<int>(scope), pages.grain(), pages.from(), read.to}, wanted, visit);
}

absl::StatusOr<std::optional<int64_t>> NextPage(sql::Connection& db, Scope scope,
                                                ledger::Grain grain, int64_t time) {
  return db.QueryInt(
      "SELECT start FROM ledger WHERE scope = ? AND grain = ? AND start >= ? ORDER BY start LIMIT "
      "1",
      {static_cast<int>(scope), static_cast<int64_t>(grain), time});
}

absl::Status VisitCellsOfHosts(sql::Connection& db, std::span<const int64_t> hosts,
                               const ledger::Read& read, bool by_key, VisitCell visit) {
  // The key has the time before the owner. PostgreSQL sifts its index, which is quick. SQLite would
  // step through the pages themselves, unless each time is named.
  constexpr std::string_view kOnPostgres =
      "SELECT {} FROM ledger WHERE scope = ?1 AND grain = ?2 AND start >= ?3 AND start < ?4 AND "
      "owner BETWEEN ?5 AND ?6 AND owner + 0 = ANY (string_to_array(?7, ',')::bigint[])";
  constexpr std::string_view kOnSqlite =
      "WITH RECURSIVE times (next) AS (SELECT ?3 UNION ALL SELECT next + ?2 FROM times WHERE "
      "next + ?2 < ?4) SELECT {} FROM times CROSS JOIN ledger WHERE scope = ?1 AND grain = ?2 AND "
      "start = next AND owner IN (SELECT value FROM json_each('[' || ?7 || ']'))";
  const PageReader pages(Scope::kHost, read, by_key);
  return pages.Run(
      db,
      db.engine() == sql::Engine::kPostgres ? fmt::format(kOnPostgres, pages.Columns())
                                            : fmt::format(kOnSqlite, pages.Columns()),
      {static_cast<int>(Scope::kHost), pages.grain(), pages.from(), read.to, hosts.front(),
       hosts.back(), absl::StrJoin(hosts, ",")},
      [](int64_t) { return true; }, visit);
}

}  // namespace secateur::server
