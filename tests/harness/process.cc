#include "tests/harness/process.h"

#include <csignal>
#include <stdexcept>
#include <system_error>

#include <absl/time/clock.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace secateur::testing {
namespace {

int Checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

std::vector<char*> Pointers(Arguments& strings) {
  std::vector<char*> pointers;
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

bool WaitUntil(const std::function<bool()>& condition, absl::Duration limit) {
  const absl::Time deadline = absl::Now() + limit;
  for (absl::Duration pause = absl::Milliseconds(1); !condition(); pause *= 1.5) {
    if (absl::Now() > deadline) return false;
    absl::SleepFor(std::min(pause, absl::Milliseconds(100)));
  }
  return true;
}

Process::Process(const Arguments& argv, const Environment& environment, const std::string& folder,
                 const std::string& input) {
  Arguments arguments = argv;
  Arguments variables;
  for (const auto& [name, value] : environment) variables.push_back(name + "=" + value);
  const std::vector<char*> argument_pointers = Pointers(arguments);
  const std::vector<char*> variable_pointers = Pointers(variables);
  const std::string streams[] = {files_.Write("in", input), files_.Write("out", ""),
                                 files_.Write("err", "")};
  pid_ = Checked(fork(), "fork");
  if (pid_ != 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  setpgid(0, 0);
  for (int i = 0; i < 3; ++i) dup2(open(streams[i].c_str(), i == 0 ? O_RDONLY : O_WRONLY), i);
  closefrom(3);
  if (chdir(folder.c_str()) == 0) {
    execve(argument_pointers[0], argument_pointers.data(), variable_pointers.data());
  }
  _exit(127);
}

Process::~Process() {
  if (!Running()) return;
  kill(-pid_, SIGKILL);
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

bool Process::Running() {
  int status = 0;
  if (!exit_code_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    exit_code_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return !exit_code_;
}

void Process::Signal(int signal) {
  if (Running()) kill(pid_, signal);
}

int Process::Wait() {
  if (!WaitUntil([this] { return !Running(); }, absl::Minutes(2))) {
    throw std::runtime_error("the process did not end; it said:\n" + Out() + Err());
  }
  return *exit_code_;
}

std::string Process::Out() const { return Contents(files_.Path("out")); }

std::string Process::Err() const { return Contents(files_.Path("err")); }

// With SO_REUSEADDR on both, a socket that is bound but not listening does not block a listener.
Port::Port() : socket_(Checked(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "socket")) {
  const int on = 1;
  Checked(setsockopt(socket_, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on), "setsockopt");
  sockaddr_in bound{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof bound;
  Checked(bind(socket_, reinterpret_cast<sockaddr*>(&bound), size), "bind");
  Checked(getsockname(socket_, reinterpret_cast<sockaddr*>(&bound), &size), "getsockname");
  number_ = ntohs(bound.sin_port);
}

Port::~Port() { close(socket_); }

std::string Port::address() const { return "127.0.0.1:" + std::to_string(number_); }

std::string Port::url() const { return "http://" + address(); }

}  // namespace secateur::testing
