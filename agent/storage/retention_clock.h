#pragma once

#include <mutex>
#include <string>

#include "common/base/clock.h"
#include "common/base/trusted_time.h"

namespace secateur::agent {

// The time by which an agent drops old figures and pins: a TrustedTime, kept in its data folder.
// Thread-safe; calls may block on disk.
class RetentionClock {
 public:
  RetentionClock(const std::string& data_folder, Clock clock);
  ~RetentionClock() { Now(); }

  absl::Time Now();

 private:
  const std::string file_;
  const Clock clock_;
  std::mutex mutex_;
  TrustedTime time_;
  absl::Time observed_;
};

}  // namespace secateur::agent
