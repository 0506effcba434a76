#pragma once

#include <map>
#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "cli/connect/launch.h"

namespace secateur::connect {

// What a client would see if it started now: its variables, its working folder and its files.
struct Place {
  cli::Environment environment;
  // The working folder, whose project may have settings. Empty for the user's own settings alone.
  std::string folder;
  // Where secateur keeps this user's own files.
  std::string data_folder;
  // For files that a launch needs, such as bundles of roots. Under the data folder, unless the
  // agent ends with the command.
  std::string scratch_folder;
  // Texts that stand in for files on disk; unset for a file that is taken not to exist.
  std::map<std::string, std::optional<std::string>> assumed_files;

  // This process's, without what an enclosing `run` has set.
  static Place Here();

  // Empty if it is not set.
  std::string Variable(const std::string& name) const;
  std::string Home() const { return Variable("HOME"); }

  bool Has(const std::string& file) const;
  // Empty if there is no such file.
  absl::StatusOr<std::string> Read(const std::string& file) const;
};

// Notes in the launch what its variables replace, so that a `run` inside it starts from the user's
// own, and does not take the agent for a gateway or a company's proxy.
void NoteReplacedVariables(const Place& place, cli::Launch& launch);

bool Exists(const std::string& path);

}  // namespace secateur::connect
