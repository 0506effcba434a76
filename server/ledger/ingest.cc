#include "server/ledger/ingest.h"

#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <utility>

#include "common/base/status.h"
#include "common/ledger/counts.h"
#include "common/protos/schema.h"
#include "server/ledger/closed_days.h"
#include "server/ledger/dating.h"
#include "server/ledger/report_check.h"

namespace secateur::server {
namespace {

using ledger::Grain;
using ledger::RowStart;

constexpr int64_t kDay = static_cast<int64_t>(Grain::kDay);
// An older time comes from a clock that had lost the date.
constexpr int64_t kOldestBelievable = 400 * kDay;
// One upload's share of a transaction. What is left over comes again.
constexpr size_t kMaxOpenPages = 1000;
constexpr int64_t kMaxRowsAtOnce = 20'000;
constexpr int64_t kMaxWorkAtOnce = 8 << 20;
// About what a cursor or a gap takes.
constexpr size_t kNoteBytes = 40;
// An agent that is up to date sends fewer.
constexpr int kBatchesExpected = 8;
constexpr int kRowsExpected = 16;

constexpr std::string_view kSelectCursor = "SELECT sequence FROM cursors WHERE epoch = ?";

int64_t LabelSetAt(const std::vector<LabelPeriod>& periods, int64_t time) {
  const auto next = std::ranges::upper_bound(periods, time, {}, &LabelPeriod::since);
  return (next == periods.begin() ? next : next - 1)->label_set;
}

}  // namespace

void Ingest::Expect(const v1::Holding& holding) { db_.Expect(kSelectCursor, {holding.epoch()}); }

void Ingest::Expect(const Source& source, const v1::Upload& upload) {
  // SQLite has no round trips to save, so parsing twice would only cost.
  if (db_.engine() == sql::Engine::kSqlite) return;
  for (const v1::Batch& batch : upload.batches() | std::views::take(kBatchesExpected)) {
    db_.Expect(kSelectCursor, {batch.epoch()});
    if (!ReadReport(batch).ok()) return;
    std::optional<int64_t> minute;
    for (const v1::LedgerRow& row : report_.rows() | std::views::take(kRowsExpected)) {
      keys_.Expect(row.key());
      if (std::exchange(minute, row.minute()) == row.minute()) continue;
      pages_.Expect(Corrected(source, row.minute()), source.host);
    }
    if (!report_.tools().empty()) {
      evidence_.ExpectTools(source.host, DayOf(source, report_.tools(0).day()));
    }
    for (const v1::RevisionRow& row : report_.revisions() | std::views::take(kRowsExpected)) {
      evidence_.ExpectRevisions(source.host, row.list(),
                                RowStart(Corrected(source, row.minute()), Grain::kMinute));
    }
  }
}

absl::StatusOr<v1::Cursor> Ingest::Reconcile(const Source& source, const v1::Holding& holding,
                                             Cost& cost) {
  const auto epoch = static_cast<int64_t>(holding.epoch());
  const int64_t last_time = Corrected(source, holding.last_time());
  ASSIGN_OR_RETURN(int64_t sequence, CursorOf(epoch));
  if (holding.first_sequence() > 1 && sequence < holding.first_sequence() - 1) {
    sequence = holding.first_sequence() - 1;
    cost.AddRow(0, kNoteBytes);
    RETURN_IF_ERROR(SetCursor(epoch, sequence));
    RETURN_IF_ERROR(Flag(epoch,
                         {source.host, GapCause::kBatchesLost, source.complete_until,
                          std::max(source.complete_until, last_time)},
                         cost));
  }
  if (holding.killed() || holding.lost()) {
    const Gap gap = holding.lost() ? Gap{source.host, GapCause::kDatabaseLost,
                                         std::min(source.complete_until, now_), now_}
                                   : Gap{source.host, GapCause::kKilled, last_time, now_};
    ASSIGN_OR_RETURN(const bool known, HasGap(db_, epoch, gap.cause));
    if (!known) RETURN_IF_ERROR(Flag(epoch, gap, cost));
  }
  v1::Cursor cursor;
  cursor.set_epoch(holding.epoch());
  cursor.set_sequence(sequence);
  return cursor;
}

absl::StatusOr<Taken> Ingest::Take(const Source& source, const v1::Upload& upload) {
  Taken taken;
  evidence_.Begin(source.host);
  std::map<int64_t, int64_t> cursors;
  Source dated = source;
  for (const v1::Batch& batch : upload.batches()) {
    if (pages_.open_pages() + evidence_.open_pages() + cursors.size() > kMaxOpenPages ||
        taken.rows > kMaxRowsAtOnce || taken.cost.work > kMaxWorkAtOnce) {
      break;
    }
    ++taken.batches;
    const auto epoch = static_cast<int64_t>(batch.epoch());
    const auto [entry, added] = cursors.try_emplace(epoch);
    int64_t& cursor = entry->second;
    if (added) {
      ASSIGN_OR_RETURN(cursor, CursorOf(epoch));
    }
    if (batch.sequence() <= cursor) {
      ++taken.duplicates;
      continue;
    }
    if (cursor == 0) taken.cost.AddRow(0, kNoteBytes);
    if (batch.sequence() - 1 > cursor) {
      const int64_t time = Corrected(source, batch.time());
      RETURN_IF_ERROR(Flag(
          epoch, {source.host, GapCause::kBatchesLost, std::min(source.complete_until, time), time},
          taken.cost));
    }
    cursor = batch.sequence();
    dated.clock_correction =
        CorrectionOfBatch(batch.time(), source.clock_correction,
                          source.has_reported ? source.complete_until : 0, now_);
    RETURN_IF_ERROR(TakeBatch(dated, batch, taken));
  }
  RETURN_IF_ERROR(pages_.Store(taken.cost));
  RETURN_IF_ERROR(evidence_.Store(taken.cost));
  if (std::exchange(has_late_tools_, false)) {
    RETURN_IF_ERROR(RaiseLateStamp(db_, source.host, now_));
  }
  for (const auto& [epoch, sequence] : cursors) {
    RETURN_IF_ERROR(SetCursor(epoch, sequence));
    v1::Cursor& cursor = *taken.receipt.add_cursors();
    cursor.set_epoch(epoch);
    cursor.set_sequence(sequence);
  }
  return taken;
}

absl::Status Ingest::ReadReport(const v1::Batch& batch) {
  RETURN_IF_ERROR(rpc::Parse(batch.report(), report_));
  RETURN_IF_ERROR(CheckReport(report_));
  for (v1::LedgerRow& row : *report_.mutable_rows()) row.mutable_key()->DiscardUnknownFields();
  return absl::OkStatus();
}

absl::Status Ingest::TakeBatch(const Source& source, const v1::Batch& batch, Taken& taken) {
  const auto epoch = static_cast<int64_t>(batch.epoch());
  const int64_t committed = Corrected(source, batch.time());
  // Asking for it again would only hold up the batches behind it.
  if (!ReadReport(batch).ok()) {
    return Flag(epoch, {source.host, GapCause::kBatchInvalid, committed, committed}, taken.cost);
  }
  if (report_.unbooked_requests() > 0) {
    RETURN_IF_ERROR(
        Flag(epoch, {source.host, GapCause::kUnbooked, committed, committed}, taken.cost));
  }

  taken.rows += report_.rows_size();
  for (v1::LedgerRow& row : *report_.mutable_rows()) {
    // A report whose rows are scattered over more times than any agent's are is booked as of now.
    const bool scattered = pages_.open_pages() > 10 * kMaxOpenPages;
    const int64_t minute =
        RowStart(scattered ? committed : Corrected(source, row.minute()), Grain::kMinute);
    const int64_t label_set = LabelSetAt(source.labels, std::min(committed, minute + 59));
    RETURN_IF_ERROR(FitKey(source.host, minute, *row.mutable_key()));
    ASSIGN_OR_RETURN(const int64_t key, keys_.Intern(row.key(), taken.cost));
    const Cell cell{key, label_set, ledger::Sums(row.counts())};
    pages_.Add(Grain::kMinute, minute, source.host, cell);
    RETURN_IF_ERROR(rollups_.Add(Grain::kMinute, minute, row.key(), cell, taken.cost));
  }
  RETURN_IF_ERROR(TakeTools(source, taken.cost));
  for (v1::RevisionRow& row : *report_.mutable_revisions()) {
    row.set_minute(RowStart(Corrected(source, row.minute()), Grain::kMinute));
    if (evidence_.open_pages() <= 10 * kMaxOpenPages) evidence_.Add(row);
  }
  return absl::OkStatus();
}

absl::Status Ingest::TakeTools(const Source& source, Cost& cost) {
  auto& rows = *report_.mutable_tools();
  for (v1::ToolRow& row : rows) row.set_day(DayOf(source, row.day()));
  if (!std::ranges::is_sorted(rows, {}, &v1::ToolRow::day)) {
    std::stable_sort(rows.pointer_begin(), rows.pointer_end(),
                     [](const auto* a, const auto* b) { return a->day() < b->day(); });
  }
  if (!rows.empty() && IsLate(rows[0].day(), now_)) has_late_tools_ = true;
  for (const v1::ToolRow& row : rows) RETURN_IF_ERROR(evidence_.Add(row, cost));
  return absl::OkStatus();
}

absl::Status Ingest::Finish() {
  RETURN_IF_ERROR(rollups_.Store());
  return evidence_.Finish();
}

absl::Status Ingest::FitKey(int64_t host, int64_t time, v1::LedgerKey& key) {
  ASSIGN_OR_RETURN(const size_t cells, pages_.CountCellsOfDay(time, host));
  const auto fits = [&](int limit) -> absl::StatusOr<bool> {
    if (std::cmp_less(cells, limit)) return true;
    ASSIGN_OR_RETURN(const int64_t id, keys_.Find(key));
    return pages_.DayHasKey(time, host, id);
  };
  const std::string other(kOtherKind);
  int limit = kMaxKindsADay;
  if (!key.callers().empty()) {
    ASSIGN_OR_RETURN(const bool room, fits(kMaxKindsWithCallers));
    if (room) return absl::OkStatus();
    for (v1::CallerValue& caller : *key.mutable_callers()) caller.set_value(other);
    limit += kMaxKindsWithCallers;
  }
  ASSIGN_OR_RETURN(const bool room, fits(limit));
  if (room) return absl::OkStatus();
  v1::LedgerKey plain;
  plain.set_endpoint(other);
  plain.set_model(other);
  plain.set_client(other);
  plain.set_list(other);
  plain.set_subscription(key.subscription());
  plain.set_billing_unknown(key.billing_unknown());
  key = std::move(plain);
  return absl::OkStatus();
}

absl::StatusOr<int64_t> Ingest::CursorOf(int64_t epoch) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> sequence, db_.QueryInt(kSelectCursor, {epoch}));
  return sequence.value_or(0);
}

absl::Status Ingest::Flag(int64_t epoch, const Gap& gap, Cost& cost) {
  cost.AddRow(0, kNoteBytes);
  return AddGap(db_, epoch, gap);
}

absl::Status Ingest::SetCursor(int64_t epoch, int64_t sequence) {
  return db_.WriteRow(
      "INSERT INTO cursors VALUES (?, ?) "
      "ON CONFLICT (epoch) DO UPDATE SET sequence = excluded.sequence",
      {epoch, sequence});
}

int64_t Ingest::DayOf(const Source& source, int64_t day) const {
  // Only the day is known, so only an error of whole days can be corrected.
  const Source by_days{.clock_correction = source.clock_correction / kDay * kDay};
  return RowStart(Corrected(by_days, day), Grain::kDay);
}

int64_t Ingest::Corrected(const Source& source, int64_t time) const {
  // The clock may still have been right when the time was written down. Either way the figures
  // count, and never in the future.
  for (const int64_t candidate : {ledger::SaturatingAdd(time, source.clock_correction), time}) {
    if (candidate >= std::max<int64_t>(now_ - kOldestBelievable, 0) && candidate <= now_ + 90) {
      return std::min(candidate, now_);
    }
  }
  return now_;
}

}  // namespace secateur::server
