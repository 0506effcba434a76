#pragma once

#include <memory>
#include <string>

#include "agent/conversation/store/pin_store.h"
#include "common/base/file_lock.h"

namespace secateur::agent {

// What an agent keeps in its data folder.
struct Storage {
  // Only one agent at a time can have a folder. A corrupt database is moved aside, with a line in
  // the log, and begun again: an agent that would not start would break every request.
  static absl::StatusOr<Storage> Open(const std::string& folder, const Clock& clock);

  std::unique_ptr<FileLock> lock;
  // The ledger, and the figures that wait for the server.
  std::unique_ptr<sql::Database> database;
  std::unique_ptr<PinBook> pins;
  std::unique_ptr<PinStore> pin_store;
};

}  // namespace secateur::agent
