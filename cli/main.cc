#include <csignal>

#include <absl/synchronization/mutex.h>

#include "cli/framework/command.h"
#include "common/system/platform.h"

int main(int argc, char** argv) {
  // Debian's Abseil would abort on a lock-order inversion inside gRPC, and looks for one slowly.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  secateur::platform::TuneAllocator();
  // A peer that has gone is an error to handle, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  return secateur::cli::RunCommandLine(argc, argv);
}
