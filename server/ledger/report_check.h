#pragma once

#include <absl/status/status.h>

#include "secateur/v1/ledger.pb.h"

namespace secateur::server {

// What no sound agent reports: negative or absurd figures, overlong names, too many rows.
absl::Status CheckReport(const v1::Report& report);

}  // namespace secateur::server
