#include "cli/serving/shutdown.h"

#include "cli/serving/service_manager.h"
#include "common/system/log.h"

namespace secateur::cli {
namespace {

constexpr absl::Duration kBetweenLooks = absl::Milliseconds(100);

bool IsPending() {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGTERM) == 1;
}

}  // namespace

Shutdown::Shutdown() {
  sigemptyset(&signals_);
  sigaddset(&signals_, SIGINT);
  sigaddset(&signals_, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals_, nullptr);
}

void Shutdown::Wait() const {
  AnnounceReadiness();
  int signal = 0;
  sigwait(&signals_, &signal);
}

void Shutdown::Drain(agent::Agent& agent) const {
  if (agent.Drain(kBetweenLooks)) return;
  log::Info("waiting for running requests to finish; signal again to cut them off");
  while (!IsPending() && !agent.Drain(kBetweenLooks)) {
  }
}

}  // namespace secateur::cli
