#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

#include "secateur/v1/admin_lists.pb.h"

// The YAML of `apply`, `diff` and `export`.
namespace secateur::cli {

// A failure names `file`, the line and the cause.
absl::StatusOr<v1::Declaration> ParseFleetFile(std::string_view text, std::string_view file);

// Text that ParseFleetFile reads back as the same lists and prices.
std::string FormatFleetFile(const v1::Declaration& declaration);

// One list, as it stands in that file.
std::string FormatList(const v1::ToolList& list);

}  // namespace secateur::cli
