#pragma once

#include <string_view>

#include <absl/status/statusor.h>

#include "secateur/v1/admin_hosts.pb.h"

namespace secateur::cli {

// Reads a CSV file as spreadsheets save it. The heading names a `host` column and a column for each
// label, in any letter case; an empty cell leaves that label alone. A failure names `file`, the
// line and the cause.
absl::StatusOr<v1::LabelHostsRequest> ParseLabelFile(std::string_view text, std::string_view file);

}  // namespace secateur::cli
