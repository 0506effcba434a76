#pragma once

#include "cli/framework/command.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::cli {

// Declares --window, --from and --to.
void DeclareWindow(Command command, v1::UsageQuery& query);
// Declares --tz.
void DeclareZone(Command command, v1::UsageQuery& query);

}  // namespace secateur::cli
