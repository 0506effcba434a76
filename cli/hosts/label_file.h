#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

#include "secateur/v1/admin_hosts.pb.h"

namespace secateur::cli {

struct LabelFile {
  // The rows that have no error.
  v1::LabelHostsRequest request;
  // Each names the file, the line and the cause.
  std::vector<std::string> errors;
  // The heading of the first column, if that was taken for the hosts' because no heading said which
  // is. The caller then checks that it names hosts.
  std::string guessed_column;
};

// Reads a CSV file with a column of hosts and one for each label, as an inventory or HR system
// exports it. "Cost Center" becomes the key `cost-center`, and an empty cell leaves that label
// alone. `host_column` is a heading, or empty. Fails only if the file holds no such table.
absl::StatusOr<LabelFile> ParseLabelFile(std::string_view text, std::string_view file,
                                         std::string_view host_column);

}  // namespace secateur::cli
