#include "cli/connect/started_agent.h"

#include <algorithm>
#include <array>
#include <csignal>

#include <absl/cleanup/cleanup.h>
#include <absl/time/clock.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/connect/trust.h"
#include "common/base/text.h"
#include "common/system/files.h"
#include "common/system/platform.h"

namespace secateur::connect {
namespace {

constexpr absl::Duration kStartTimeout = absl::Seconds(30);
constexpr int kPollMilliseconds = 20;
// Clear of the low ones, which scripts reuse.
constexpr int kLockDescriptor = 173;
// Well above the descriptors that a shell or a parent may have left open.
constexpr int kMostInherited = 1024;

std::string LockFile(const Place& place) { return place.data_folder + "/run.lock"; }
std::string LogFile(const Place& place) { return place.data_folder + "/run.log"; }

// As the user's service would start it, with the variables and flags of its settings file.
std::vector<std::string> AgentCommand(const Place& place, const cli::LocalApi& api) {
  const std::string config = place.Variable("XDG_CONFIG_HOME");
  const std::string settings = (config.empty() ? place.Home() + "/.config" : config) + "/secateur/";
  const bool has_server =
      Exists(place.data_folder + "/admin.yaml") && !Exists(settings + "agent.env");
  const std::string command = has_server ? "up" : "agent";
  std::vector<std::string> words{"/bin/sh",
                                 "-ac",
                                 R"([ ! -f "$0" ] || . "$0"; exec "$@" $SECATEUR_FLAGS)",
                                 settings + command + ".env",
                                 platform::ProgramPath(),
                                 command};
  if (api.named() && !Exists(settings + command + ".env")) {
    words.insert(words.end(), {"--listen", "127.0.0.1:0", "--api-listen",
                               api.Url().substr(api.Url().find("://") + 3)});
  }
  return words;
}

// In a process of its own. The agent alone keeps `alive` open.
[[noreturn]] void Supervise(const Place& place, const cli::Image& image, int alive) {
  for (int inherited = STDERR_FILENO + 1; inherited < kMostInherited; ++inherited) {
    if (inherited != alive) close(inherited);
  }
  if (!AsOwnerOf::ForGood(place.Home()) || chdir("/") != 0) _exit(1);
  // `up` prints a link that signs its reader in, which belongs in no log.
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  dup2(nothing, STDIN_FILENO);
  dup2(nothing, STDOUT_FILENO);
  dup2(open(LogFile(place).c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
  const pid_t agent = fork();
  if (agent == 0) {
    execve(image.arguments[0], image.arguments.data(), image.variables.data());
    _exit(1);
  }
  close(alive);
  if (agent < 0) _exit(1);
  // The lock is held until the agent has gone, so that the next `run` finds its ports free.
  flock(open(LockFile(place).c_str(), O_RDONLY), LOCK_EX);
  kill(agent, SIGTERM);
  waitpid(agent, nullptr, 0);
  _exit(0);
}

}  // namespace

absl::Status HoldAgent(const Place& place) {
  RETURN_IF_ERROR(MakePrivateFolder(place.data_folder));
  const int opened = open(LockFile(place).c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
  const absl::Cleanup closer = [opened] { close(opened); };
  // The copy is left open on purpose, across exec too.
  if (opened < 0 || flock(opened, LOCK_SH) != 0 || fcntl(opened, F_DUPFD, kLockDescriptor) < 0) {
    return absl::ErrnoToStatus(errno, LockFile(place));
  }
  return absl::OkStatus();
}

absl::Status StartAgent(const Place& place, const cli::LocalApi& api) {
  const cli::Image image({AgentCommand(place, api)}, {"NOTIFY_SOCKET", "LISTEN_*"});
  std::array<int, 2> alive{};
  if (pipe(alive.data()) != 0) return absl::ErrnoToStatus(errno, "pipe");
  const absl::Cleanup closer = [&] { close(alive[0]); };
  // Twice, so that the command is left with no child that it did not start.
  const pid_t child = fork();
  if (child == 0) {
    setsid();
    if (fork() == 0) Supervise(place, image, alive[1]);
    _exit(0);
  }
  close(alive[1]);
  if (child < 0) return absl::ErrnoToStatus(errno, "fork");
  waitpid(child, nullptr, 0);

  // Of two that start at once one fails, and its `run` has a moment to find the other's.
  absl::Time deadline = absl::Now() + kStartTimeout;
  while (absl::Now() < deadline) {
    if (!absl::IsUnavailable(api.Fetch("/v1/state").status())) return absl::OkStatus();
    pollfd ended{.fd = alive[0], .events = POLLIN};
    if (poll(&ended, 1, kPollMilliseconds) > 0) {
      deadline = std::min(deadline, absl::Now() + absl::Seconds(2));
      absl::SleepFor(absl::Milliseconds(kPollMilliseconds));
    }
  }
  const std::vector<std::string> log = SplitList(ReadFile(LogFile(place)).value_or(""), '\n');
  return absl::UnavailableError(
      fmt::format("no agent could be started: {}", log.empty() ? "it did not answer" : log.back()));
}

}  // namespace secateur::connect
