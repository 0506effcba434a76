#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include <absl/status/statusor.h>

#include "common/base/clock.h"
#include "common/rules/selector.h"
#include "secateur/v1/host_overrides.pb.h"

namespace secateur::v1 {
class Config;
}  // namespace secateur::v1

namespace secateur::agent {

class Outbox;

// How an agent joins a fleet.
struct JoinOptions {
  // HOST:PORT.
  std::string server;
  // Needed until the agent has enrolled. Another fleet's token enrols it there.
  std::string token;
  // A file that holds it, and outranks it.
  std::string token_file;
  // Empty for the machine's name.
  std::string name;
  // What the host claims; a token's and an operator's labels outrank these.
  Labels labels;
  // A throwaway agent: it leaves the host list when it stops.
  bool ephemeral = false;
  // How often committed figures go to the server.
  absl::Duration report_interval = absl::Seconds(5);
  // How long a start with no config on disk waits for one, unless the server proves to be away. A
  // conversation that opens before it comes runs unpruned to its end.
  absl::Duration first_config_wait = absl::Seconds(3);
};

// What a heartbeat says that only the rest of the agent knows.
struct HostFacts {
  int64_t bound_conversations = 0;
  // Anything that the operator should see in `agents`, such as a bad host file.
  std::string trouble;
  v1::HostOverrides overrides;
};

// Called one at a time: inside Uplink::Start, and then on the uplink's thread.
struct UplinkHooks {
  // Puts a config in force, or says why not: that goes to the server, and the last one stays.
  std::function<absl::Status(const v1::Config&)> apply;
  std::function<HostFacts()> facts;
};

struct LinkState {
  bool connected = false;
  // Why it is not connected, and what to do about it.
  std::string error;
  // As the server lists it; empty before the first connection.
  std::string host_name;
  // Empty if there is none yet.
  std::string config_version;
  // Batches of figures that the server lacks.
  int64_t backlog = 0;
  absl::Time last_contact = absl::InfinitePast();
};

// An agent's tie to its server: enrolment, renewal, config down and figures up, on a thread of its
// own that reconnects for as long as it lives. Thread-safe.
class Uplink {
 public:
  // Applies the last good config from `data_folder`, or else waits briefly for the server's.
  // Fails on bad options, or with neither an identity nor a token. A host that has enrolled goes on
  // without a token that cannot be read. `outbox` is borrowed, and has been started.
  static absl::StatusOr<std::unique_ptr<Uplink>> Start(JoinOptions options,
                                                       const std::string& data_folder,
                                                       Outbox& outbox, UplinkHooks hooks,
                                                       Clock clock);

  // It sends nothing more: Flush first.
  virtual ~Uplink() = default;

  // Waits until a config from the server is in force. PERMISSION_DENIED, at once, if the server
  // refuses the token or the host; otherwise DEADLINE_EXCEEDED with the reason.
  virtual absl::Status WaitForConfig(absl::Duration timeout) = 0;

  // Sends all committed figures now and waits for the server to have them. It gives up early if
  // the server is away. After a failure they wait on disk for the next start.
  virtual absl::Status Flush(absl::Duration timeout) = 0;

  virtual LinkState state() const = 0;
};

// The faults of the command line itself.
absl::Status Check(const JoinOptions& options);

// For an agent with no uplink: hands `apply` the last config that its server sent, if there is one.
void ApplyStoredConfig(const std::string& data_folder,
                       const std::function<absl::Status(const v1::Config&)>& apply);

// Whether an agent has enrolled from this folder, so that it needs no token: with any fleet, or
// with the one whose authority this is.
bool IsEnrolled(const std::string& data_folder, const std::string& ca_certificate = "");

}  // namespace secateur::agent
