#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/uplink/uplink.h"
#include "cli/framework/command.h"

namespace secateur::cli {

// --join, --token, --token-file, --name and --label.
class JoinFlags {
 public:
  // The result lasts as long as `command`.
  static JoinFlags& Of(Command command);

  // Nullopt without --join.
  absl::StatusOr<std::optional<agent::JoinOptions>> Options() const;

 private:
  agent::JoinOptions options_;
  std::vector<std::string> labels_;
};

}  // namespace secateur::cli
