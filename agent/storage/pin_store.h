#pragma once

#include <memory>
#include <mutex>
#include <string>

#include <absl/status/statusor.h>

#include "agent/conversation/pin_book.h"
#include "common/base/clock.h"
#include "common/sql/database.h"
#include "common/system/worker.h"

namespace secateur::agent {

// Keeps a PinBook in a SQLite file, from a thread of its own. A change is on disk within a quarter
// of a second. While writes fail they are tried again, and the book goes on working.
class PinStore {
 public:
  // Fills `book`, which must outlive the store: now or, if the disk is full, once it can. DATA_LOSS
  // if the file is corrupt.
  static absl::StatusOr<std::unique_ptr<PinStore>> Open(const std::string& path, PinBook& book,
                                                        Clock clock);
  // Writes what is left.
  ~PinStore();

  // Writes the book's changes now.
  absl::Status Flush();

 private:
  PinStore(std::unique_ptr<sql::Database> database, bool loaded, PinBook& book, Clock clock);
  absl::Duration Step();

  const std::unique_ptr<sql::Database> database_;
  PinBook& book_;
  const Clock clock_;

  std::mutex flush_mutex_;
  bool loaded_;
  absl::flat_hash_set<uint64_t> stored_lists_;

  // The worker's own.
  absl::Time next_expiry_ = absl::InfinitePast();
  bool failing_ = false;
  Worker worker_;
};

}  // namespace secateur::agent
