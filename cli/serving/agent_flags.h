#pragma once

#include <string>

#include "agent/runtime/agent.h"
#include "cli/framework/command.h"

namespace secateur::cli {

// The flags that `agent` and `up` share: --config, --listen, --api-listen, --upstream, --pool,
// --tls-cert, --tls-key, --plaintext and --threads.
class AgentFlags {
 public:
  // The result lasts as long as `command`.
  static AgentFlags& Of(Command command);

  // Also reads the environment's proxy settings and inherited sockets. `join` is left unset.
  absl::StatusOr<agent::AgentOptions> Options(const std::string& data_folder) const;

 private:
  agent::AgentOptions options_;
  std::string listen_ = "127.0.0.1:7420";
  std::string api_listen_ = "127.0.0.1:7421";
  std::string certificate_file_;
  std::string key_file_;
  int64_t threads_ = 0;
};

}  // namespace secateur::cli
