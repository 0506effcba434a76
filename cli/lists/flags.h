#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "cli/framework/command.h"
#include "secateur/v1/list_edit.pb.h"

namespace secateur::cli {

// NAME and the flags that change a list's fields, as `lists set` takes them.
class PatchFlags {
 public:
  void Declare(Command command);
  absl::StatusOr<v1::ListPatch> Patch() const;

 private:
  std::string name_;
  std::optional<std::string> hosts_;
  std::string mode_;
  std::vector<std::string> clients_;
  std::vector<std::string> remove_;
  std::vector<std::string> keep_;
  std::vector<std::string> paths_;
  std::vector<std::string> also_remove_;
  std::vector<std::string> also_keep_;
  std::vector<std::string> compact_enums_;
  std::vector<std::string> compact_patterns_;
};

// Prints the list's name, its differences and the hosts that they touch.
void PrintChange(const v1::ListChange& change);

}  // namespace secateur::cli
