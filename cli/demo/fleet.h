#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "agent/runtime/agent.h"
#include "cli/demo/sample.h"
#include "cli/sample/pulse.h"
#include "cli/standin/server/server.h"
#include "common/base/temporary_folder.h"
#include "server/runtime/server.h"

namespace secateur::demo {

// A server with a made-up month, an agent for each sample host and the stand-in provider, all in
// this process, on free loopback ports and a temporary folder. No upstream is a real one.
class Fleet {
 public:
  // Returns once each agent has the sample lists.
  static absl::StatusOr<std::unique_ptr<Fleet>> Start();

  // Sends each host's conversations through its agent, and returns once the server has the figures.
  absl::Status Play();

  server::Server& server() { return *server_; }
  const agent::Agent& first_agent() const { return *agents_.front(); }

  // What the stand-in has charged, and what it charges for the same conversations with no agent.
  int64_t BilledMicros() const;
  int64_t UnprunedMicros() const;

 private:
  explicit Fleet(TemporaryFolder folder) : folder_(std::move(folder)) {}
  absl::Status AddAgent(const SampleHost& host);

  TemporaryFolder folder_;
  standin::Provider provider_{{.log_limit = 0}};
  standin::Provider unpruned_{{.log_limit = 0}};
  std::unique_ptr<standin::Server> stand_in_;
  std::unique_ptr<server::Server> server_;
  std::optional<sample::Pulse> pulse_;
  std::vector<std::unique_ptr<agent::Agent>> agents_;
};

}  // namespace secateur::demo
