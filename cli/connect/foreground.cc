#include "cli/connect/foreground.h"

#include <atomic>
#include <csignal>
#include <utility>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

extern char** environ;

namespace secateur::cli {
namespace {

std::atomic<pid_t> running_child = 0;

// What the terminal sends has no sender, and has reached the child already.
void PassOn(int signal, siginfo_t* info, void* /*context*/) {
  if (const pid_t child = running_child; child != 0 && info->si_pid != 0) kill(child, signal);
}

// These are for the agent, and would let the command enrol hosts.
std::vector<std::string> Withheld() { return {"SECATEUR_JOIN", "SECATEUR_JOIN_TOKEN"}; }

}  // namespace

absl::Status Become(const Launch& launch) {
  Image image(launch, Withheld());
  char** const own = std::exchange(environ, image.variables.data());
  std::signal(SIGPIPE, SIG_DFL);
  execvp(image.arguments[0], image.arguments.data());
  environ = own;
  return image.Failure(errno);
}

absl::StatusOr<int> RunToEnd(const Launch& launch) {
  const Image image(launch, Withheld());
  sigset_t defaults;
  sigemptyset(&defaults);
  sigaddset(&defaults, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &defaults);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error = posix_spawnp(&child, image.arguments[0], nullptr, &attributes,
                                 image.arguments.data(), image.variables.data());
  posix_spawnattr_destroy(&attributes);
  if (error != 0) return image.Failure(error);

  running_child = child;
  struct sigaction action{};
  action.sa_sigaction = PassOn;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaction(signal, &action, nullptr);
  int status = 0;
  const pid_t ended = waitpid(child, &status, 0);
  running_child = 0;
  if (ended != child) return image.Failure(errno);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

}  // namespace secateur::cli
