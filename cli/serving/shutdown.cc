#include "cli/serving/shutdown.h"

#include <utility>

#include "cli/serving/service_manager.h"
#include "common/system/log.h"

namespace secateur::cli {
namespace {

constexpr absl::Duration kBetweenLooks = absl::Milliseconds(50);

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

absl::Status Shutdown::Drain(agent::Agent& agent, const std::function<void()>& on_hand_over) const {
  bool handed_over = false;
  for (int look = 0; !agent.Drain(kBetweenLooks) && !IsPending(); ++look) {
    if (look == 0)
      log::Info("waiting for running requests to finish; signal again to cut them off");
    if (agent.handed_over() && !std::exchange(handed_over, true)) on_hand_over();
  }
  return agent.Stop();
}

}  // namespace secateur::cli
