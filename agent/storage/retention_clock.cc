#include "agent/storage/retention_clock.h"

#include <sys/stat.h>

#include "common/system/files.h"
#include "common/system/worker.h"

namespace secateur::agent {

RetentionClock::RetentionClock(const std::string& data_folder, Clock clock)
    : file_(data_folder + "/clock"),
      clock_(std::move(clock)),
      time_(TrustedTime::Parse(ReadFile(file_).value_or(""))),
      observed_(SteadyNow()) {
  // An older version's folder shows when it was last written.
  struct stat database{};
  if (time_.empty() && stat((data_folder + "/agent.db").c_str(), &database) == 0) {
    time_.Observe(absl::FromTimeT(database.st_mtime), absl::ZeroDuration());
  }
}

absl::Time RetentionClock::Now() {
  const std::lock_guard lock(mutex_);
  const absl::Time now = clock_();
  const absl::Duration ran = SteadyNow() - observed_;
  observed_ += ran;
  time_.Observe(now, ran);
  // An older state only makes the next start more careful.
  WriteFile(file_, time_.ToString()).IgnoreError();
  return time_.AtMost(now);
}

}  // namespace secateur::agent
