#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/connect/client.h"

namespace secateur::connect {

// One setting that `connect` has changed. It holds URLs, and nothing else of the client's file.
struct Change {
  std::string file;
  Key key;
  std::string written;
  // What the file said, if anything; and what the client used, wherever that was set.
  std::optional<std::string> replaced;
  std::string effective;
  size_t tables_before = 0;
  bool made_file = false;
};

// The changes to one client that have not been undone, oldest first.
struct Journal {
  static absl::StatusOr<Journal> Load(const std::string& data_folder, const Client& client);
  absl::Status Save() const;

  // The route as it was before `connect` pointed it at an agent, which may not be today's agent.
  BaseUrlSetting Unwound(BaseUrlSetting route) const;

  std::string file;
  std::vector<Change> changes;
};

}  // namespace secateur::connect
