#include "tests/support/paths.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "common/base/status.h"
#include "common/system/files.h"

namespace secateur::testing {
namespace {

void Check(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

}  // namespace

std::string SourcePath(std::string_view relative) {
  return fmt::format("{}/{}", SOURCE_DIR, relative);
}

std::string BuildPath(std::string_view relative) {
  return fmt::format("{}/{}", BINARY_DIR, relative);
}

std::optional<std::string> SharedPath(std::string_view relative) {
  std::string path = SourcePath(fmt::format("../shared/{}", relative));
  if (!std::filesystem::exists(path)) return std::nullopt;
  return path;
}

std::string Contents(const std::string& path) {
  absl::StatusOr<std::string> contents = ReadFile(path);
  Check(contents.status());
  return *std::move(contents);
}

TempFolder::TempFolder() : path_(std::filesystem::temp_directory_path() / "secateur-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) Check(absl::ErrnoToStatus(errno, path_));
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempFolder::Path(std::string_view relative) const {
  return fmt::format("{}/{}", path_, relative);
}

std::string TempFolder::Write(std::string_view relative, std::string_view contents) const {
  std::string path = Path(relative);
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  Check(WriteFile(path, contents));
  return path;
}

}  // namespace secateur::testing
