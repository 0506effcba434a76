#include "common/system/shell_output.h"

#include <array>
#include <cerrno>
#include <csignal>

#include <absl/cleanup/cleanup.h>
#include <absl/time/clock.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/status.h"

extern char** environ;  // NOLINT(readability-redundant-declaration): macOS does not declare it.

namespace secateur {
namespace {

constexpr int kPollMilliseconds = 10;

absl::StatusOr<pid_t> Spawn(std::string command, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  for (const int stream : {STDIN_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
  std::string shell = "/bin/sh";
  std::string flag = "-c";
  const std::array<char*, 4> words{shell.data(), flag.data(), command.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawn(&child, words[0], &actions, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::ErrnoToStatus(error, shell);
  return child;
}

// Appends what has been written so far, or waits a moment for more.
void ReadSome(int descriptor, size_t max_bytes, std::string& output) {
  pollfd watched{descriptor, POLLIN, 0};
  std::array<char, 4096> buffer{};
  for (int wait = kPollMilliseconds; output.size() <= max_bytes && poll(&watched, 1, wait) == 1;
       wait = 0) {
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    if (size <= 0) return;
    output.append(buffer.data(), size);
  }
}

}  // namespace

absl::StatusOr<std::string> ShellOutput(const std::string& command, absl::Duration timeout,
                                        size_t max_bytes) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return absl::ErrnoToStatus(errno, "cannot make a pipe");
  // The writing end stays open here: it is the exit that counts, and a daemon that the command
  // starts may hold the pipe for good.
  const absl::Cleanup closer = [&] {
    for (const int end : ends) close(end);
  };
  for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
  ASSIGN_OR_RETURN(const pid_t child, Spawn(command, ends[1]));

  std::string output;
  int result = -1;
  for (const absl::Time end = absl::Now() + timeout; waitpid(child, &result, WNOHANG) == 0;) {
    ReadSome(ends[0], max_bytes, output);
    if (output.size() <= max_bytes && absl::Now() < end) continue;
    kill(-child, SIGKILL);
    waitpid(child, nullptr, 0);
    return absl::UnavailableError(output.size() > max_bytes ? "it printed too much"
                                                            : "it did not finish in time");
  }
  if (result != 0) return absl::UnavailableError("it failed; run it by hand to see why");
  ReadSome(ends[0], max_bytes, output);
  return output;
}

}  // namespace secateur
