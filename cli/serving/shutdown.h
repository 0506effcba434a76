#pragma once

#include <csignal>

#include "agent/runtime/agent.h"

namespace secateur::cli {

// Takes over SIGINT and SIGTERM. Make it before any thread starts, so that each inherits the mask.
class Shutdown {
 public:
  Shutdown();

  // First tells a service manager that the process is ready.
  void Wait() const;
  // Lets the agent's running requests finish, unless another signal comes.
  void Drain(agent::Agent& agent) const;

 private:
  sigset_t signals_{};
};

}  // namespace secateur::cli
