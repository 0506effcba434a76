#include "common/system/files.h"

#include <cerrno>
#include <filesystem>

#include <absl/cleanup/cleanup.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace secateur {
namespace {

absl::Status LastError(const std::string& path) { return absl::ErrnoToStatus(errno, path); }

bool WriteAll(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    if (written > 0) bytes.remove_prefix(written);
  }
  return true;
}

// Only root may give a file away, so another user's failure to do so is passed over.
bool TakeOwnerAndMode(int fd, const struct stat& existing) {
  return (fchown(fd, existing.st_uid, existing.st_gid) == 0 || errno == EPERM || errno == EINVAL) &&
         fchmod(fd, existing.st_mode & 07777) == 0;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(const std::string& path) {
  // Standard input cannot be opened by name when it is a socket, as Node and ssh make it.
  const int fd = path == "/dev/stdin" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                      : open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (fd < 0) return LastError(path);
  const absl::Cleanup closer = [fd] { close(fd); };
  std::string contents;
  char chunk[1 << 16];
  while (const ssize_t size = read(fd, chunk, sizeof chunk)) {
    if (size < 0 && errno != EINTR) return LastError(path);
    if (size > 0) contents.append(chunk, size);
  }
  return contents;
}

absl::Status WriteFile(const std::string& path, std::string_view contents) {
  std::error_code error;
  const std::filesystem::path target =
      std::filesystem::weakly_canonical(std::filesystem::absolute(path, error), error);
  if (error) return absl::ErrnoToStatus(error.value(), path);

  std::string draft = target.string() + ".XXXXXX";
  const int fd = mkostemp(draft.data(), O_CLOEXEC);
  if (fd < 0) return LastError(path);
  const absl::Cleanup closer = [fd] { close(fd); };
  struct stat existing{};
  if ((stat(target.c_str(), &existing) == 0 && !TakeOwnerAndMode(fd, existing)) ||
      !WriteAll(fd, contents) || fsync(fd) != 0 || rename(draft.c_str(), target.c_str()) != 0) {
    const absl::Status failure = LastError(path);
    unlink(draft.c_str());
    return failure;
  }

  // The rename is durable only once the folder is.
  const int folder = open(target.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return LastError(path);
  const absl::Cleanup folder_closer = [folder] { close(folder); };
  return fsync(folder) == 0 ? absl::OkStatus() : LastError(path);
}

absl::Status MakePrivateFolder(const std::string& path) {
  std::error_code error;
  if (std::filesystem::create_directories(path, error)) {
    std::filesystem::permissions(path, std::filesystem::perms::owner_all, error);
  }
  return error ? absl::ErrnoToStatus(error.value(), path) : absl::OkStatus();
}

}  // namespace secateur
