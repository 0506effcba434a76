#pragma once

#include <string>

#include <absl/status/status.h>

#include "cli/connect/place.h"

// The systemd service that keeps an agent running for a connected client.
namespace secateur::connect {

enum class ServiceState { kEnabled, kCanBeInstalled, kNoSystemd };

// kEnabled for any of the user's units, or the system's.
ServiceState FindService();

// `secateur-up`, or `secateur-agent` for a user who has settings for that, or runs an agent alone.
std::string UserUnit(const Place& place);

// Enables the user's unit, and writes its files first if no package has. With `now` it is started.
absl::Status InstallService(const Place& place, bool now);

}  // namespace secateur::connect
