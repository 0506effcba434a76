#pragma once

#include <string>
#include <string_view>

#include <absl/time/time.h>

#include "secateur/v1/ledger.pb.h"

// Times for which an agent's own ledger may lack figures. They are kept beside its database, since
// the cause is always trouble with that.
namespace secateur::agent {

void RecordGap(const std::string& data_folder, absl::Time from, absl::Time to,
               std::string_view cause);

// Flags `answer` if its window touches one.
void FlagGaps(const std::string& data_folder, v1::UsageAnswer& answer);

}  // namespace secateur::agent
