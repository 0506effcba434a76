#include "agent/runtime/local_halt.h"

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include <sys/stat.h>
#include <unistd.h>

#include "common/base/status.h"
#include "common/base/text.h"
#include "common/system/files.h"

namespace secateur::agent {
namespace {

std::string PathIn(const std::string& data_folder) { return data_folder + "/halt"; }

// The file holds the mode, and then this.
std::string SignatureOf(std::optional<uid_t> user) {
  return user ? fmt::format(" by uid {}\n", *user) : "\n";
}

// What root writes there, the agent could otherwise not read.
absl::Status GiveToOwnerOf(const std::string& folder, const std::string& path) {
  struct stat owner{};
  if (stat(folder.c_str(), &owner) != 0) return absl::ErrnoToStatus(errno, folder);
  if (geteuid() != 0 || lchown(path.c_str(), owner.st_uid, owner.st_gid) == 0) {
    return absl::OkStatus();
  }
  return absl::ErrnoToStatus(errno,
                             path + " was written, but the agent may not be able to read it");
}

}  // namespace

absl::StatusOr<v1::Halt> ParseHalt(std::string_view mode) {
  if (mode == "observe") return v1::HALT_OBSERVE;
  if (mode == "strict") return v1::HALT_STRICT;
  if (mode == "off") return v1::HALT_UNSPECIFIED;
  return Invalid("mode must be observe, strict or off, not \"{}\"", Printable(mode));
}

absl::Status SetLocalHalt(const std::string& data_folder, v1::Halt halt,
                          std::optional<uid_t> user) {
  const std::string path = PathIn(data_folder);
  if (const v1::Halt in_force = ReadLocalHalt(data_folder);
      user && in_force != v1::HALT_UNSPECIFIED &&
      !ReadFile(path).value_or("").ends_with(SignatureOf(user))) {
    if (halt == in_force) return absl::OkStatus();
    return absl::PermissionDeniedError(
        "another user has halted this host, and only that user or root can change it");
  }
  if (halt != v1::HALT_UNSPECIFIED) {
    RETURN_IF_ERROR(
        WriteFile(path, (halt == v1::HALT_STRICT ? "strict" : "observe") + SignatureOf(user)));
    return GiveToOwnerOf(data_folder, path);
  }
  std::error_code error;
  std::filesystem::remove(path, error);
  return error ? absl::ErrnoToStatus(error.value(), path) : absl::OkStatus();
}

v1::Halt ReadLocalHalt(const std::string& data_folder, v1::Halt last) {
  const std::string path = PathIn(data_folder);
  struct stat file{};
  if (lstat(path.c_str(), &file) != 0 && errno == ENOENT) return v1::HALT_UNSPECIFIED;
  const absl::StatusOr<std::string> text = ReadFile(path);
  if (!text.ok()) return std::max(last, v1::HALT_OBSERVE);
  // Whoever made the file wanted a halt, whatever they wrote in it.
  const std::string_view mode = Trim(WithoutByteOrderMark(*text));
  return EqualsIgnoringCase(mode.substr(0, mode.find(' ')), "strict") ? v1::HALT_STRICT
                                                                      : v1::HALT_OBSERVE;
}

}  // namespace secateur::agent
