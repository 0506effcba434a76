#include "demo/fleet/pulse.h"

#include <absl/time/clock.h>

#include "common/base/status.h"
#include "common/system/log.h"
#include "demo/fleet/cast.h"
#include "secateur/v1/link.pb.h"
#include "server/fleet/view.h"

namespace secateur::sample {
namespace {

constexpr absl::Duration kInterval = absl::Seconds(15);

v1::Hello HelloOf(const Persona& persona, const std::string& wanted_config) {
  v1::Hello hello;
  hello.set_agent_version("sample");
  v1::Heartbeat& heartbeat = *hello.mutable_heartbeat();
  heartbeat.set_running_config(persona.stuck ? "5a3b1e0c9d27" : wanted_config);
  if (persona.stuck) {
    heartbeat.set_refused_config(wanted_config);
    heartbeat.set_refusal("it cannot be saved: no space left on device");
  }
  return hello;
}

absl::Status StoreHeartbeats(sql::Connection& db) {
  const absl::Time now = absl::Now();
  ASSIGN_OR_RETURN(auto view, server::FleetView::Load(db));
  ASSIGN_OR_RETURN(std::vector<server::Host> hosts, server::HostsSeenSince(db, absl::UnixEpoch()));
  for (server::Host& host : hosts) {
    if (host.token_id != kTokenId) continue;
    const Persona persona = PersonaOf(static_cast<int>(host.number - 1));
    if (persona.days_away > 0 && !host.hello.empty()) continue;
    host.streaming = persona.days_away == 0;
    host.last_seen = host.reported_through = now - absl::Hours(24) * persona.days_away;
    host.hello = HelloOf(persona, view.ConfigFor(host)->version()).SerializeAsString();
    RETURN_IF_ERROR(server::SaveStatus(db, host));
  }
  return absl::OkStatus();
}

void Beat(sql::Database& database) {
  const absl::Status stored = database.Write(StoreHeartbeats);
  if (!stored.ok()) log::Warning("the sample hosts missed a heartbeat: {}", Message(stored));
}

}  // namespace

Pulse::Pulse(sql::Database& database)
    : beating_(Every(kInterval, [&database] { Beat(database); }), kInterval) {
  Beat(database);
}

}  // namespace secateur::sample
