#include "agent/runtime/folder_lock.h"

#include <absl/time/clock.h>

#include "common/base/status.h"
#include "common/system/worker.h"

namespace secateur::agent {
namespace {

constexpr const char* kRunning = "/agent.lock";
constexpr const char* kStopping = "/stopping.lock";
constexpr const char* kWaiting = "/successor.lock";

constexpr absl::Duration kBetweenTries = absl::Milliseconds(20);
// For a signal that was sent just before this start to arrive.
constexpr absl::Duration kWaitForSignal = absl::Seconds(1);
constexpr absl::Duration kLongestWait = absl::Minutes(1);

bool IsHeld(const std::string& path) {
  return absl::IsAlreadyExists(FileLock::Take(path).status());
}

}  // namespace

absl::StatusOr<std::unique_ptr<FolderLock>> FolderLock::Take(const std::string& folder) {
  std::unique_ptr<FolderLock> lock(new FolderLock(folder));
  std::unique_ptr<FileLock> waiting;
  const absl::Time start = SteadyNow();
  for (absl::Time deadline = start + kWaitForSignal; SteadyNow() < deadline;) {
    absl::StatusOr<std::unique_ptr<FileLock>> held = FileLock::Take(folder + kRunning);
    if (!absl::IsAlreadyExists(held.status())) {
      ASSIGN_OR_RETURN(lock->held_, std::move(held));
      return lock;
    }
    if (!waiting) waiting = FileLock::Take(folder + kWaiting).value_or(nullptr);
    if (IsHeld(folder + kStopping)) deadline = start + kLongestWait;
    absl::SleepFor(kBetweenTries);
  }
  return absl::FailedPreconditionError(fmt::format(
      "another agent is running on {}; stop it, or give this one its own --data", folder));
}

bool FolderLock::SuccessorWaits() {
  if (!stopping_) stopping_ = FileLock::Take(folder_ + kStopping).value_or(nullptr);
  return IsHeld(folder_ + kWaiting);
}

}  // namespace secateur::agent
