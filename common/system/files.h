#pragma once

#include <string>
#include <string_view>

#include <absl/status/statusor.h>

// Whole files. Calls block, and each failure names the path and the cause.
namespace secateur {

// NOT_FOUND if there is no such file.
absl::StatusOr<std::string> ReadFile(const std::string& path);

// OK means durable. After an error or a crash the file holds its earlier contents or `contents`,
// never a mixture. A symbolic link is followed. An existing file keeps its owner and mode; a new
// one is 0600.
absl::Status WriteFile(const std::string& path, std::string_view contents);

// Makes the folder, for its owner alone, and any missing parents.
absl::Status MakePrivateFolder(const std::string& path);

}  // namespace secateur
