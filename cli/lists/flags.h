#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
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
  // By the field's key.
  std::map<std::string_view, std::vector<std::string>> replaced_;
  std::map<std::string_view, std::vector<std::string>> added_;
};

// Prints the list's name, its differences and the hosts that they touch.
void PrintChange(const v1::ListChange& change);

void PrintWarnings(const v1::Review& review);

}  // namespace secateur::cli
