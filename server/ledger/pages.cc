#include "server/ledger/pages.h"

#include <absl/strings/str_join.h>

#include "common/base/status.h"
#include "common/ledger/counts.h"
#include "common/protos/schema.h"

namespace secateur::server {
namespace {

constexpr int64_t kRowWork = 1024;
constexpr int64_t kRowOverheadBytes = 24;
constexpr int kFewestCellsToTotal = 3;

constexpr std::string_view kSelectPage =
    "SELECT totals, cells FROM ledger WHERE scope = ? AND grain = ? AND start = ? AND owner = ?";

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
  for (v1::LedgerCell& cell : *page.mutable_cells()) ledger::ClearDerived(*cell.mutable_counts());
  return page.SerializeAsString();
}

std::string PackedTotals(const v1::LedgerPage& page, Scratch& scratch) {
  if (page.cells_size() < kFewestCellsToTotal) return "";
  auto& totals = scratch.New<v1::LedgerPage>();
  for (const v1::LedgerCell& cell : page.cells())
    AddCell(0, cell.label_set(), cell.counts(), totals);
  return Packed(totals);
}

// The columns that VisitPages takes.
std::string_view Columns(bool by_key) {
  return by_key ? "start, owner, cells"
                : "start, owner, CASE WHEN LENGTH(totals) > 0 THEN totals ELSE cells END";
}

absl::Status VisitPages(sql::Connection& db, std::string_view sql, sql::Values values,
                        absl::FunctionRef<bool(int64_t owner)> wanted, VisitCell visit) {
  Scratch scratch;
  absl::Status parsed;
  RETURN_IF_ERROR(db.Scan(sql, values, [&](const sql::Row& row) {
    const int64_t owner = row.Int(1);
    if (!wanted(owner)) return;
    scratch.Reuse();
    auto& page = scratch.New<v1::LedgerPage>();
    parsed.Update(rpc::Parse(row.View(2), page));
    const int64_t start = row.Int(0);
    for (const v1::LedgerCell& cell : page.cells()) visit(start, owner, cell);
  }));
  return parsed;
}

}  // namespace

void Cost::AddRow(size_t before, size_t after) {
  work += kRowWork + static_cast<int64_t>(after);
  growth += static_cast<int64_t>(after) - static_cast<int64_t>(before) +
            (before == 0 ? kRowOverheadBytes : 0);
}

void PageEditor::Expect(int64_t time, int64_t owner) {
  for (const ledger::Grain grain : kGrains) {
    db_.Expect(kSelectPage, KeyOf({grain, ledger::RowStart(time, grain), owner}));
  }
}

absl::StatusOr<const v1::LedgerPage*> PageEditor::Open(ledger::Grain grain, int64_t time,
                                                       int64_t owner) {
  const Place place{grain, ledger::RowStart(time, grain), owner};
  Draft& draft = DraftAt(place);
  RETURN_IF_ERROR(Load(place, draft));
  return draft.page;
}

void PageEditor::Add(ledger::Grain finest, int64_t time, int64_t owner, int64_t key,
                     int64_t label_set, const v1::Counts& counts) {
  for (const ledger::Grain grain : kGrains) {
    if (grain < finest) continue;
    AddCell(key, label_set, counts, *DraftAt({grain, ledger::RowStart(time, grain), owner}).page);
  }
}

absl::Status PageEditor::Store(Cost& cost) {
  for (const auto& [place, draft] : pages_) {
    if (!draft.loaded) db_.Expect(kSelectPage, KeyOf(place));
  }
  for (auto& [place, draft] : pages_) {
    RETURN_IF_ERROR(Load(place, draft));
    const std::string totals = PackedTotals(*draft.page, scratch_);
    const std::string cells = Packed(*draft.page);
    const auto [scope, grain, start, owner] = KeyOf(place);
    RETURN_IF_ERROR(db_.Execute(
        "INSERT INTO ledger VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (scope, grain, start, owner) "
        "DO UPDATE SET totals = excluded.totals, cells = excluded.cells",
        {scope, grain, start, owner, sql::Blob{totals}, sql::Blob{cells}}));
    cost.AddRow(draft.stored_bytes, totals.size() + cells.size());
  }
  pages_.clear();
  return absl::OkStatus();
}

PageEditor::Draft& PageEditor::DraftAt(const Place& place) {
  Draft& draft = pages_[place];
  if (draft.page == nullptr) draft.page = &scratch_.New<v1::LedgerPage>();
  return draft;
}

std::array<sql::Value, 4> PageEditor::KeyOf(const Place& place) const {
  return {static_cast<int>(scope_), static_cast<int64_t>(place.grain), place.start, place.owner};
}

absl::Status PageEditor::Load(const Place& place, Draft& draft) {
  if (std::exchange(draft.loaded, true)) return absl::OkStatus();
  absl::Status parsed;
  RETURN_IF_ERROR(db_.Query(kSelectPage, KeyOf(place), [&](const sql::Row& row) {
    draft.stored_bytes = row.View(0).size() + row.View(1).size();
    const v1::LedgerPage* more = std::exchange(draft.page, &scratch_.New<v1::LedgerPage>());
    parsed = rpc::Parse(row.View(1), *draft.page);
    for (const v1::LedgerCell& cell : more->cells()) {
      AddCell(cell.key(), cell.label_set(), cell.counts(), *draft.page);
    }
  }));
  return parsed;
}

absl::Status VisitCells(sql::Connection& db, Scope scope, const ledger::Read& read, bool by_key,
                        absl::FunctionRef<bool(int64_t owner)> wanted, VisitCell visit) {
  return VisitPages(
      db,
      fmt::format(
          "SELECT {} FROM ledger WHERE scope = ? AND grain = ? AND start >= ? AND start < ?",
          Columns(by_key)),
      {static_cast<int>(scope), static_cast<int64_t>(read.grain), read.from, read.to}, wanted,
      visit);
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
  return VisitPages(
      db,
      db.engine() == sql::Engine::kPostgres ? fmt::format(kOnPostgres, Columns(by_key))
                                            : fmt::format(kOnSqlite, Columns(by_key)),
      {static_cast<int>(Scope::kHost), static_cast<int64_t>(read.grain), read.from, read.to,
       hosts.front(), hosts.back(), absl::StrJoin(hosts, ",")},
      [](int64_t) { return true; }, visit);
}

}  // namespace secateur::server
