#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace secateur::testing {

std::string SourcePath(std::string_view relative);
std::string BuildPath(std::string_view relative);

// Other people's files, which stand beside the project when they are there at all. A test that
// finds nothing skips.
std::optional<std::string> SharedPath(std::string_view relative);

// Throws if the file cannot be read.
std::string Contents(const std::string& path);

// A new folder that goes, with all in it, when this does.
class TempFolder {
 public:
  TempFolder();
  TempFolder(const TempFolder&) = delete;
  TempFolder& operator=(const TempFolder&) = delete;
  ~TempFolder();

  const std::string& path() const { return path_; }
  std::string Path(std::string_view relative) const;
  // Makes any missing parents, and returns the file's path.
  std::string Write(std::string_view relative, std::string_view contents) const;

 private:
  std::string path_;
};

}  // namespace secateur::testing
