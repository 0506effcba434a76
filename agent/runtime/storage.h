#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/runtime/folder_lock.h"
#include "agent/storage/pin_store.h"

namespace secateur::agent {

// What an agent keeps in its data folder.
struct Storage {
  // Only one agent at a time can have a folder. An agent that would not start would break every
  // request, so a corrupt database is moved aside and begun again, and a full disk is only logged.
  static absl::StatusOr<Storage> Open(const std::string& folder, const Clock& clock);

  // Does what a full disk kept Open from doing, if it can be done by now.
  void Mend();

  // Set while the database awaits its migrations.
  std::optional<std::string> unready_folder;
  std::unique_ptr<FolderLock> lock;
  // By a RetentionClock.
  Clock retention_time;
  // The ledger, and the figures that wait for the server.
  std::unique_ptr<sql::Database> database;
  std::unique_ptr<PinBook> pins;
  std::unique_ptr<PinStore> pin_store;
};

}  // namespace secateur::agent
