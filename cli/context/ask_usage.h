#pragma once

#include "cli/context/context.h"
#include "cli/context/local_api.h"
#include "secateur/v1/ledger.pb.h"

namespace secateur::cli {

// Asks the server's ledger; or this host's agent's, if `local` is set or there is no server.
absl::StatusOr<v1::UsageAnswer> AskUsage(const v1::UsageQuery& query, bool local,
                                         const Context& context, const LocalApi& api);

}  // namespace secateur::cli
