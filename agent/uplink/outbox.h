#pragma once

#include <cstdint>
#include <vector>

#include "common/base/clock.h"
#include "common/sql/database.h"
#include "secateur/v1/link.pb.h"

namespace secateur::v1 {
class Report;
}

namespace secateur::agent {

// Committed figures, on disk until the server has had them for a week. Thread-safe; calls block.
class Outbox {
 public:
  // `database` is borrowed. `epoch` stands for this start of the process: random, and positive.
  Outbox(sql::Database& database, Clock clock, int64_t epoch)
      : database_(database), clock_(std::move(clock)), epoch_(epoch) {}

  int64_t epoch() const { return epoch_; }

  // Records this start. If that fails, the first batch records it.
  absl::Status Start();

  // Makes `report` a batch, inside the caller's transaction: it exists only if that commits.
  absl::Status Add(sql::Connection& connection, const v1::Report& report);

  // What the disk holds of this start and of earlier ones.
  absl::StatusOr<std::vector<v1::Holding>> Holdings();

  // Takes the server's word for what it holds, even if that is less than it said before.
  absl::Status Acknowledge(const google::protobuf::RepeatedPtrField<v1::Cursor>& cursors);

  // The oldest batches that the server lacks, as many as fit in a message.
  absl::StatusOr<v1::Upload> NextUpload();

  absl::StatusOr<int64_t> Backlog();

  // Drops what the server acknowledged over a week ago.
  absl::Status Prune();

  // Records that this process has committed all that it counted.
  absl::Status Close();

 private:
  absl::Status RecordStart(sql::Connection& connection);

  sql::Database& database_;
  const Clock clock_;
  const int64_t epoch_;
};

}  // namespace secateur::agent
