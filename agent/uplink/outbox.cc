#include "agent/uplink/outbox.h"

#include <algorithm>
#include <sstream>

#include <absl/strings/str_join.h>

#include "common/base/status.h"
#include "common/system/files.h"
#include "common/system/log.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::agent {
namespace {

constexpr absl::Duration kKeepAcknowledged = absl::Hours(7 * 24);
// An epoch's row outlives its batches, so that a server restored from an older backup learns that
// it lacks them.
constexpr absl::Duration kKeepEpochs = absl::Hours(90 * 24);
constexpr int64_t kMaxBytes = int64_t{1} << 30;
constexpr int kMaxHoldings = 1000;
// In the file; the database never drops as many.
constexpr size_t kStartsKept = 200;
// `epochs.closed` of a process that was finishing its answers, which takes less than this.
constexpr int kHandedOver = 2;
constexpr absl::Duration kLongestHandOver = absl::Hours(1);
constexpr int kMaxUploadBatches = 500;
constexpr size_t kMaxUploadBytes = 512 << 10;

absl::StatusOr<int64_t> CountBacklog(sql::Connection& db) {
  ASSIGN_OR_RETURN(const std::optional<int64_t> count,
                   db.QueryInt("SELECT SUM(last_sequence - acknowledged) FROM epochs "
                               "WHERE last_sequence > acknowledged"));
  return count.value_or(0);
}

}  // namespace

absl::Status Outbox::RecordStart(sql::Connection& connection) {
  return connection.Execute(
      "INSERT INTO epochs SELECT ?1, (SELECT COALESCE(MAX(ordinal), 0) + 1 FROM epochs), 0, ?2, 0, "
      "0 "
      "WHERE NOT EXISTS (SELECT 1 FROM epochs WHERE epoch = ?1)",
      {epoch_, absl::ToUnixSeconds(clock_())});
}

absl::Status Outbox::Start() {
  std::vector<int64_t> starts = {epoch_};
  std::istringstream file(ReadFile(starts_file_).value_or(""));
  for (int64_t epoch = 0; file >> epoch;) starts.push_back(epoch);
  // An older version kept no file.
  for (const v1::Holding& holding : Holdings().value_or(std::vector<v1::Holding>())) {
    const auto epoch = static_cast<int64_t>(holding.epoch());
    if (std::ranges::count(starts, epoch) == 0) starts.push_back(epoch);
  }
  starts.resize(std::min(starts.size(), kStartsKept));
  starts_ = std::move(starts);
  absl::Status status = database_.Write([&](sql::Connection& db) { return RecordStart(db); });
  status.Update(WriteFile(starts_file_, absl::StrJoin(starts_, "\n") + "\n"));
  return status;
}

absl::Status Outbox::Add(sql::Connection& connection, const v1::Report& report) {
  RETURN_IF_ERROR(RecordStart(connection));
  const int64_t now = absl::ToUnixSeconds(clock_());
  ASSIGN_OR_RETURN(const std::optional<int64_t> sequence,
                   connection.QueryInt("UPDATE epochs SET last_sequence = last_sequence + 1, "
                                       "last_time = ? WHERE epoch = ? RETURNING last_sequence",
                                       {now, epoch_}));
  return connection.Execute(
      "INSERT INTO outbox VALUES (?1, ?2, ?3, ?3, ?4)",
      {epoch_, sequence.value_or(0), now, sql::Blob{report.SerializeAsString()}});
}

absl::StatusOr<std::vector<v1::Holding>> Outbox::Holdings() {
  std::vector<v1::Holding> holdings;
  const int64_t finishing_since = absl::ToUnixSeconds(clock_() - kLongestHandOver);
  RETURN_IF_ERROR(database_.Read([&](sql::Connection& db) {
    return db.Query(
        "SELECT epoch, COALESCE((SELECT MIN(sequence) FROM outbox WHERE epoch = epochs.epoch), "
        "last_sequence + 1), last_sequence, last_time, closed FROM epochs "
        "ORDER BY ordinal DESC LIMIT ?",
        {kMaxHoldings}, [&](const sql::Row& row) {
          v1::Holding& holding = holdings.emplace_back();
          holding.set_epoch(row.Int(0));
          holding.set_first_sequence(row.Int(1));
          holding.set_last_sequence(row.Int(2));
          holding.set_last_time(row.Int(3));
          const bool is_finishing = row.Int(4) == kHandedOver && row.Int(3) >= finishing_since;
          holding.set_killed(row.Int(0) != epoch_ && row.Int(4) != 1 && !is_finishing);
        });
  }));
  bool flagged = false;
  for (v1::Holding& start : BareHoldings()) {
    if (std::ranges::count(holdings, start.epoch(), &v1::Holding::epoch) > 0) continue;
    // One flag covers all that went with the same database.
    start.set_lost(static_cast<int64_t>(start.epoch()) != epoch_ && !std::exchange(flagged, true));
    holdings.push_back(std::move(start));
  }
  return holdings;
}

std::vector<v1::Holding> Outbox::BareHoldings() const {
  std::vector<v1::Holding> holdings;
  for (const int64_t epoch : starts_) holdings.emplace_back().set_epoch(epoch);
  return holdings;
}

absl::Status Outbox::Acknowledge(const google::protobuf::RepeatedPtrField<v1::Cursor>& cursors) {
  return database_.Write([&](sql::Connection& db) -> absl::Status {
    for (const v1::Cursor& cursor : cursors) {
      // The week starts now, however long the batch has waited.
      RETURN_IF_ERROR(
          db.Execute("UPDATE outbox SET kept_since = ?1 WHERE epoch = ?2 AND sequence <= ?3 AND "
                     "sequence > (SELECT acknowledged FROM epochs WHERE epoch = ?2)",
                     {absl::ToUnixSeconds(clock_()), cursor.epoch(), cursor.sequence()}));
      RETURN_IF_ERROR(
          db.Execute("UPDATE epochs SET acknowledged = ?1 WHERE epoch = ?2 AND acknowledged <> ?1",
                     {cursor.sequence(), cursor.epoch()}));
    }
    return absl::OkStatus();
  });
}

absl::StatusOr<v1::Upload> Outbox::NextUpload() {
  v1::Upload upload;
  RETURN_IF_ERROR(database_.Read([&](sql::Connection& db) -> absl::Status {
    std::vector<std::pair<int64_t, int64_t>> behind;
    RETURN_IF_ERROR(
        db.Query("SELECT epoch, acknowledged FROM epochs WHERE last_sequence > acknowledged ORDER "
                 "BY ordinal",
                 {}, [&](const sql::Row& row) { behind.emplace_back(row.Int(0), row.Int(1)); }));
    size_t bytes = 0;
    for (const auto& [epoch, acknowledged] : behind) {
      if (bytes >= kMaxUploadBytes || upload.batches_size() == kMaxUploadBatches) break;
      RETURN_IF_ERROR(
          db.Query("SELECT sequence, time, report FROM outbox WHERE epoch = ? AND sequence > ? "
                   "ORDER BY sequence LIMIT ?",
                   {epoch, acknowledged, kMaxUploadBatches - upload.batches_size()},
                   [&](const sql::Row& row) {
                     if (bytes >= kMaxUploadBytes) return;
                     v1::Batch& batch = *upload.add_batches();
                     batch.set_epoch(epoch);
                     batch.set_sequence(row.Int(0));
                     batch.set_time(row.Int(1));
                     batch.set_report(row.Text(2));
                     bytes += batch.report().size();
                   }));
    }
    ASSIGN_OR_RETURN(const int64_t backlog, CountBacklog(db));
    if (bytes > 0) upload.set_backlog(backlog - upload.batches_size());
    return absl::OkStatus();
  }));
  return upload;
}

absl::StatusOr<int64_t> Outbox::Backlog() {
  int64_t backlog = 0;
  RETURN_IF_ERROR(database_.Read([&](sql::Connection& db) -> absl::Status {
    ASSIGN_OR_RETURN(backlog, CountBacklog(db));
    return absl::OkStatus();
  }));
  return backlog;
}

absl::Status Outbox::Prune(absl::Time now) {
  return database_.Write([&](sql::Connection& db) -> absl::Status {
    RETURN_IF_ERROR(
        db.Execute("DELETE FROM outbox WHERE kept_since < ? AND "
                   "sequence <= (SELECT acknowledged FROM epochs WHERE epoch = outbox.epoch)",
                   {absl::ToUnixSeconds(now - kKeepAcknowledged)}));
    ASSIGN_OR_RETURN(const std::optional<int64_t> bytes,
                     db.QueryInt("SELECT SUM(LENGTH(report)) FROM outbox"));
    if (bytes > kMaxBytes) {
      log::Warning(
          "over 1 GiB of usage figures are waiting for the server, so the oldest quarter is "
          "dropped");
      RETURN_IF_ERROR(db.Execute(
          "DELETE FROM outbox WHERE (epoch, sequence) IN (SELECT epoch, sequence FROM outbox JOIN "
          "epochs USING (epoch) ORDER BY ordinal, sequence LIMIT (SELECT COUNT(*) / 4 FROM "
          "outbox))"));
    }
    // The newest stay whatever their age: by them the server tells this disk from a clone.
    return db.Execute(
        "DELETE FROM epochs WHERE last_time < ? AND acknowledged >= last_sequence AND "
        "ordinal < (SELECT MAX(ordinal) - ? FROM epochs) AND "
        "NOT EXISTS (SELECT 1 FROM outbox WHERE epoch = epochs.epoch)",
        {absl::ToUnixSeconds(now - kKeepEpochs), kStartsKept});
  });
}

absl::Status Outbox::HandOver() {
  return database_.Write([&](sql::Connection& db) {
    return db.Execute("UPDATE epochs SET closed = ?, last_time = ? WHERE epoch = ?",
                      {kHandedOver, absl::ToUnixSeconds(clock_()), epoch_});
  });
}

absl::Status Outbox::Close() {
  return database_.Write([&](sql::Connection& db) {
    RETURN_IF_ERROR(RecordStart(db));
    return db.Execute("UPDATE epochs SET closed = 1 WHERE epoch = ?", {epoch_});
  });
}

}  // namespace secateur::agent
