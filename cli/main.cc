#include <csignal>

#include <absl/synchronization/mutex.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "cli/framework/command.h"

int main(int argc, char** argv) {
  // Debian's Abseil would abort on a lock-order inversion inside gRPC, and looks for one slowly.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
#ifdef __GLIBC__
  // Left alone, glibc raises both after one huge request, and then keeps its memory for good.
  mallopt(M_MMAP_THRESHOLD, 4 << 20);
  mallopt(M_TRIM_THRESHOLD, 8 << 20);
#endif
  // A peer that has gone is an error to handle, not a reason to die.
  std::signal(SIGPIPE, SIG_IGN);
  return secateur::cli::RunCommandLine(argc, argv);
}
