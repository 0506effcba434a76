#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/clock.h>

#include "agent/proxy/options.h"
#include "agent/uplink/uplink.h"
#include "common/base/clock.h"

namespace secateur::agent {

struct AgentOptions {
  std::string data_folder;
  // The host's file, which must exist. If empty, config.yaml in the data folder, which need not.
  std::string config_file;
  // Its `settings` are ignored. Upstreams are the built-in ones, then the file's, then the next
  // field.
  ProxyOptions proxy;
  // Each NAME=URL.
  std::vector<std::string> upstreams;
  http::Address api_listen{.host = "127.0.0.1", .port = 7421};
  // A socket that is listening already, to take over in place of `api_listen`.
  std::optional<int> inherited_api_socket;
  // Other agents serve the same conversations.
  bool pool = false;
  // Unset, it runs alone from its file.
  std::optional<JoinOptions> join;
  Clock clock = absl::Now;
};

// A whole agent, running on threads of its own.
class Agent {
 public:
  // A first start fails on a bad file, with its line and the cause. Clients depend on an agent that
  // has served from the folder before, so that one logs the error and serves as best it can.
  static absl::StatusOr<std::unique_ptr<Agent>> Start(AgentOptions options);

  // Calls Stop.
  virtual ~Agent() = default;

  // Cuts off running requests, stores every figure and pin, and briefly tries to send the figures.
  // DATA_LOSS if figures could not be stored. Make no other call after it.
  virtual absl::Status Stop() = 0;

  // Such as http://127.0.0.1:7420, with the ports as bound.
  virtual std::string proxy_url() const = 0;
  virtual std::string api_url() const = 0;
  virtual std::vector<std::string> upstream_names() const = 0;

  // Null if it runs alone, or has lost its identity.
  virtual Uplink* uplink() = 0;

  // Commits the figures so far and, in a fleet, waits for the server to have them.
  virtual absl::Status Flush(absl::Duration timeout) = 0;

  // Stops accepting requests, and waits for running ones. Returns whether all have ended. Call
  // it again and again with a short timeout, so that a successor can be given the data folder.
  virtual bool Drain(absl::Duration timeout) = 0;
  // Whether one has been.
  virtual bool handed_over() const = 0;
};

}  // namespace secateur::agent
