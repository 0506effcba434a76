#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "agent/runtime/agent.h"
#include "common/system/temporary_folder.h"
#include "demo/fleet/live_hosts.h"
#include "demo/fleet/pulse.h"
#include "demo/standin/server.h"
#include "server/runtime/server.h"

namespace secateur::demo {

// A server with a made-up month, an agent for each sample host and the stand-in provider, all in
// this process, on free loopback ports and a temporary folder. No upstream is a real one.
class Fleet {
 public:
  // Says how the agent with its data in `folder` joins a server of this same process.
  using Join = std::function<absl::StatusOr<agent::JoinOptions>(
      server::Server& server, const std::string& folder, const std::string& name, const Labels&)>;

  // Returns once each agent has the sample lists.
  static absl::StatusOr<std::unique_ptr<Fleet>> Start(const Join& join);

  // Sends each host's conversations through its agent, and returns once the server has the figures.
  absl::Status Play();

  server::Server& server() { return *server_; }
  const agent::Agent& first_agent() const { return *agents_.front(); }

  // What the stand-in has charged, and what it charges for the same conversations with no agent.
  int64_t BilledMicros() const;
  int64_t UnprunedMicros() const;

 private:
  explicit Fleet(TemporaryFolder folder) : folder_(std::move(folder)) {}
  absl::Status AddAgent(const SampleHost& host, const Join& join);

  TemporaryFolder folder_;
  standin::Provider provider_{{.log_limit = 0}};
  standin::Provider unpruned_{{.log_limit = 0}};
  std::unique_ptr<standin::Server> stand_in_;
  std::unique_ptr<server::Server> server_;
  std::optional<sample::Pulse> pulse_;
  std::vector<std::unique_ptr<agent::Agent>> agents_;
};

}  // namespace secateur::demo
