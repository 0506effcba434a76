#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/base/clock.h"
#include "common/sql/database.h"
#include "secateur/v1/link.pb.h"

namespace secateur::v1 {
class Report;
}

namespace secateur::agent {

// Committed figures, on disk until the server has had them for a week. Thread-safe; calls block.
//
// The server knows a host's disk from a copy of it by the starts that the disk remembers. So the
// recent ones are also kept in a file, which outlasts a damaged database: the host is then still
// itself, and can say that figures were lost.
class Outbox {
 public:
  // `database` is borrowed. `epoch` stands for this start of the process: random, and positive.
  Outbox(sql::Database& database, const std::string& data_folder, Clock clock, int64_t epoch)
      : database_(database),
        starts_file_(data_folder + "/starts"),
        clock_(std::move(clock)),
        epoch_(epoch) {}

  int64_t epoch() const { return epoch_; }

  // Records this start, before any other call. If that fails, the first batch records it.
  absl::Status Start();

  // Makes `report` a batch, inside the caller's transaction: it exists only if that commits.
  absl::Status Add(sql::Connection& connection, const v1::Report& report);

  // What the disk holds of this start and of earlier ones.
  absl::StatusOr<std::vector<v1::Holding>> Holdings();
  // For when that fails: only their epochs.
  std::vector<v1::Holding> BareHoldings() const;

  // Takes the server's word for what it holds, even if that is less than it said before.
  absl::Status Acknowledge(const google::protobuf::RepeatedPtrField<v1::Cursor>& cursors);

  // The oldest batches that the server lacks, as many as fit in a message.
  absl::StatusOr<v1::Upload> NextUpload();

  absl::StatusOr<int64_t> Backlog();

  // Drops what the server acknowledged over a week before `now`, a time that has surely come.
  absl::Status Prune(absl::Time now);

  // Records that this process goes on for a while beside its successor, and so was not killed.
  absl::Status HandOver();

  // Records that this process has committed all that it counted.
  absl::Status Close();

 private:
  absl::Status RecordStart(sql::Connection& connection);

  sql::Database& database_;
  const std::string starts_file_;
  const Clock clock_;
  const int64_t epoch_;
  // Newest first.
  std::vector<int64_t> starts_;
};

}  // namespace secateur::agent
