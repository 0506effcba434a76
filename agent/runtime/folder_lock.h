#pragma once

#include <memory>
#include <string>

#include "common/system/file_lock.h"

namespace secateur::agent {

// One agent's hold on a data folder.
//
// An agent that is stopping may take minutes to finish its answers, and its successor must not wait
// for that. So each says what it is doing by a locked file, which a crash releases: the old one
// that it is stopping, and the new one that it is waiting. The old one then lets go early.
class FolderLock {
 public:
  // Waits for an agent that is stopping. FAILED_PRECONDITION if one is running.
  static absl::StatusOr<std::unique_ptr<FolderLock>> Take(const std::string& folder);

  // Call it again and again while stopping.
  bool SuccessorWaits();

 private:
  explicit FolderLock(std::string folder) : folder_(std::move(folder)) {}

  const std::string folder_;
  // Declared first, so that it goes last.
  std::unique_ptr<FileLock> stopping_;
  std::unique_ptr<FileLock> held_;
};

}  // namespace secateur::agent
