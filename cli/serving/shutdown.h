#pragma once

#include <csignal>
#include <functional>

#include "agent/runtime/agent.h"

namespace secateur::cli {

// Takes over SIGINT and SIGTERM. Make it before any thread starts, so that each inherits the mask.
class Shutdown {
 public:
  Shutdown();

  // First tells a service manager that the process is ready.
  void Wait() const;
  // Lets the agent's running requests finish, unless another signal comes, and stops it.
  // `on_hand_over` is for giving up whatever else a successor needs.
  absl::Status Drain(agent::Agent& agent, const std::function<void()>& on_hand_over = [] {}) const;

 private:
  sigset_t signals_{};
};

}  // namespace secateur::cli
