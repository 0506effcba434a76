#pragma once

#include <functional>
#include <optional>

#include "agent/uplink/config_keeper.h"
#include "agent/uplink/outbox.h"
#include "agent/uplink/uplink.h"

namespace secateur::agent {

// The agent's side of one stream, without the transport: what to say, and when. Trouble with the
// disk goes into the heartbeat and never ends the stream, so that a halt still arrives.
// Not thread-safe. Calls block on disk.
class LinkProtocol {
 public:
  static constexpr absl::Duration kHeartbeatInterval = absl::Seconds(30);

  struct Parts {
    Outbox& outbox;
    ConfigKeeper& keeper;
    std::function<HostFacts()> facts;
    std::function<void(const v1::ConnectRequest&)> send;
    absl::Duration report_interval;
  };

  // Sends the hello. `introduction` has the hostname, the version and the labels.
  LinkProtocol(Parts parts, v1::Hello introduction, absl::Time now);

  void Receive(v1::ConnectResponse response, absl::Time now);

  // Sends whatever is due. Call it after each Receive, and by the time that it returns.
  absl::Time Advance(absl::Time now);

  // Uploads without waiting for the interval, until the server has all that is committed now.
  void Flush();
  bool flushing() const { return flushing_; }

  // Unset until the server has answered the hello.
  const std::optional<v1::Welcome>& welcome() const { return welcome_; }
  // Whether the server has sent a config on this stream.
  bool configured() const { return configured_; }

 private:
  v1::Heartbeat MakeHeartbeat();
  void SendUpload(absl::Time now);

  const Parts parts_;
  std::optional<v1::Welcome> welcome_;
  bool configured_ = false;
  // Until these are on disk, an upload could skip batches that a restored server lacks.
  google::protobuf::RepeatedPtrField<v1::Cursor> unsaved_cursors_;
  // The upload that awaits its receipt, without its reports.
  std::optional<v1::Upload> in_flight_;
  bool flushing_ = false;
  absl::Status disk_;
  std::string last_heartbeat_;
  absl::Time next_upload_ = absl::InfinitePast();
  absl::Time paused_until_ = absl::InfinitePast();
  absl::Time next_check_;
  absl::Time next_heartbeat_;
};

}  // namespace secateur::agent
