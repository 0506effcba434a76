#include "common/system/temporary_folder.h"

#include <cstdlib>
#include <filesystem>

#include "common/base/status.h"

namespace secateur {

absl::StatusOr<TemporaryFolder> TemporaryFolder::Make(std::string_view stem) {
  std::error_code error;
  const std::string parent = std::filesystem::temp_directory_path(error);
  if (error) return absl::ErrnoToStatus(error.value(), "there is no temporary folder; set TMPDIR");
  std::string path = fmt::format("{}/{}-XXXXXX", parent, stem);
  if (mkdtemp(path.data()) == nullptr) {
    return absl::ErrnoToStatus(errno, "cannot make a folder in " + parent);
  }
  TemporaryFolder folder;
  folder.path_.reset(new std::string(path), [](const std::string* made) {
    std::error_code ignored;
    std::filesystem::remove_all(*made, ignored);
    delete made;
  });
  return folder;
}

}  // namespace secateur
