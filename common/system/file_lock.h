#pragma once

#include <memory>
#include <string>

#include <absl/status/statusor.h>

namespace secateur {

// Keeps other processes off something for as long as it lives. A crash releases it.
class FileLock {
 public:
  // Makes the file if need be. ALREADY_EXISTS, at once, if another holds it.
  static absl::StatusOr<std::unique_ptr<FileLock>> Take(const std::string& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  explicit FileLock(int fd) : fd_(fd) {}

  const int fd_;
};

}  // namespace secateur
