#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>

namespace secateur {

// A new folder, for its owner alone, that goes with all in it when the last copy of this does.
class TemporaryFolder {
 public:
  // In the system's folder for such, under a name that starts with `stem`.
  static absl::StatusOr<TemporaryFolder> Make(std::string_view stem);

  const std::string& path() const { return *path_; }

 private:
  std::shared_ptr<const std::string> path_;
};

}  // namespace secateur
