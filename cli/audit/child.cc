#include "cli/audit/child.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <mutex>

#include <absl/time/clock.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/status.h"
#include "common/base/text.h"

namespace secateur::audit {
namespace {

constexpr size_t kQuotedBytes = 600;

// False at the end.
bool ReadSome(int descriptor, std::string& into) {
  std::array<char, 64 << 10> buffer;
  const ssize_t count = read(descriptor, buffer.data(), buffer.size());
  if (count > 0) into.append(buffer.data(), count);
  return count > 0;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Child>> Child::Start(const cli::Launch& launch,
                                                    const std::string& folder,
                                                    absl::Time deadline) {
  // No other child may start while these pipes can still be inherited.
  static std::mutex starting;
  const std::scoped_lock lock(starting);
  std::unique_ptr<Child> child(new Child());
  child->deadline_ = deadline;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  std::vector<int> its_ends;
  int error = 0;
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    int ends[2];
    if (pipe(ends) != 0) {
      error = errno;
      break;
    }
    for (const int end : ends) fcntl(end, F_SETFD, FD_CLOEXEC);
    child->pipes_[stream] = ends[stream == STDIN_FILENO ? 1 : 0];
    its_ends.push_back(ends[stream == STDIN_FILENO ? 0 : 1]);
    posix_spawn_file_actions_adddup2(&actions, its_ends.back(), stream);
  }
  if (!folder.empty()) posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const cli::Image image(launch, {"SECATEUR_*", "ANTHROPIC_API_KEY"});
  if (error == 0) {
    error = posix_spawnp(&child->pid_, image.arguments[0], &actions, &attributes,
                         image.arguments.data(), image.variables.data());
  }
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  for (const int end : its_ends) close(end);
  if (error == 0) return child;
  child->pid_ = 0;
  return image.Failure(error);
}

Child::~Child() {
  close(pipes_[STDIN_FILENO]);
  if (pid_ != 0) {
    // A moment to clean up, such as to stop a container. The leader is reaped only after the kill,
    // so that its number cannot have gone to another process.
    kill(-pid_, SIGTERM);
    for (const absl::Time end = absl::Now() + absl::Seconds(1); absl::Now() < end;) {
      siginfo_t exited = {};
      const int failed = waitid(P_PID, pid_, &exited, WEXITED | WNOHANG | WNOWAIT);
      if (failed != 0 || exited.si_pid != 0) break;
      absl::SleepFor(absl::Milliseconds(5));
    }
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }
  close(pipes_[STDOUT_FILENO]);
  close(pipes_[STDERR_FILENO]);
}

// If it has gone, the next ReadLine says so. If it does not read, that one times out.
void Child::WriteLine(const std::string& line) const {
  fcntl(pipes_[STDIN_FILENO], F_SETFL, O_NONBLOCK);
  [[maybe_unused]] const ssize_t written =
      write(pipes_[STDIN_FILENO], (line + "\n").data(), line.size() + 1);
}

absl::StatusOr<std::string> Child::ReadLine() {
  pollfd streams[] = {{pipes_[STDERR_FILENO], POLLIN}, {pipes_[STDOUT_FILENO], POLLIN}};
  size_t end = output_.find('\n');
  while (end == std::string::npos && absl::Now() < deadline_) {
    if (output_.size() > kMaxAnswerBytes) return Failure("wrote a line of over 64 MiB");
    if (poll(streams, 2, 100) <= 0) continue;
    if (streams[0].revents != 0) {
      if (!ReadSome(streams[0].fd, errors_)) streams[0].fd = -1;
      errors_.erase(0, errors_.size() - std::min(errors_.size(), kQuotedBytes));
      continue;
    }
    const size_t searched = output_.size();
    if (!ReadSome(streams[1].fd, output_)) return Failure("ended without an answer");
    end = output_.find('\n', searched);
  }
  if (absl::Now() >= deadline_) return Failure("did not answer in time; see --timeout");
  std::string line = output_.substr(0, end);
  output_.erase(0, end + 1);
  return line;
}

absl::Status Child::Failure(std::string_view what) const {
  std::string message(what);
  for (const std::string& line : SplitList(errors_, '\n')) message += "\n  | " + Printable(line);
  return absl::UnavailableError(message);
}

}  // namespace secateur::audit
