#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "agent/hostfile/host_file.h"
#include "agent/pipeline/rulebook.h"
#include "agent/proxy/upstreams.h"
#include "secateur/v1/config.pb.h"
#include "secateur/v1/host_overrides.pb.h"

// How the places that configure an agent add up.
namespace secateur::agent {

struct Sources {
  // Empty for an agent that runs alone.
  v1::Config fleet;
  HostFile file;
  v1::Halt local_halt = v1::HALT_UNSPECIFIED;
  std::vector<v1::Keep> keeps;
  v1::Verifications verified;
  // Of the fleet's prices, only the entries that say how logins are billed.
  v1::PricingOverrides fleet_billing;
  // Each NAME=URL; they outrank the file's.
  std::vector<std::string> upstream_flags;
  bool pool = false;
};

// The fleet's lists, the file's unless it is empty, and the host's keeps.
v1::ListSet CurrentLists(const Sources& sources);

struct HaltCause {
  v1::Halt halt = v1::HALT_UNSPECIFIED;
  // "fleet", "local" or "file".
  std::string_view by;
};

// The strictest that any source asks for.
HaltCause HaltOf(const Sources& sources);

// Puts `lists` at the front of `recent.earlier`, which stays short and has nothing twice. Returns
// whether that changed it.
bool Remember(const v1::ListSet& lists, v1::Policy& recent);

// `recent` is what this agent has had itself; the server knows nothing of its file.
Settings SettingsOf(const Sources& sources, const v1::Policy& recent);

absl::StatusOr<Upstreams> UpstreamsOf(const Sources& sources);

}  // namespace secateur::agent
