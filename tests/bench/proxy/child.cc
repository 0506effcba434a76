#include "tests/bench/proxy/child.h"

#include <csignal>
#include <ctime>
#include <stdexcept>

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/paths.h"

namespace secateur::bench {
namespace {

const cpu_set_t kAllowed = [] {
  cpu_set_t set;
  sched_getaffinity(0, sizeof(set), &set);
  return set;
}();

std::vector<char*> Pointers(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  for (std::string& each : strings) pointers.push_back(each.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

void RunOn(Cores cores) {
  cpu_set_t set = kAllowed;
  for (int core = 0; core < CPU_SETSIZE && cores != Cores::kAll; ++core) {
    if (!CPU_ISSET(core, &kAllowed)) continue;
    CPU_ZERO(&set);
    CPU_SET(core, &set);
    if (cores == Cores::kFirst) break;
  }
  sched_setaffinity(0, sizeof(set), &set);
}

Child::Child(std::vector<std::string> command, std::vector<std::string> environment,
             const std::string& log, Cores cores) {
  const std::vector<char*> arguments = Pointers(command);
  const std::vector<char*> variables = Pointers(environment);
  pid_ = fork();
  if (pid_ < 0) throw std::runtime_error("cannot start " + command[0]);
  if (pid_ > 0) return;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  RunOn(cores);
  const int output = open(log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  dup2(output, STDOUT_FILENO);
  dup2(output, STDERR_FILENO);
  execvpe(arguments[0], arguments.data(), variables.data());
  _exit(127);
}

Child::~Child() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

double Child::CpuMicros() const {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &used) != 0) {
    throw std::runtime_error("a proxy has died");
  }
  return static_cast<double>(used.tv_sec) * 1e6 + static_cast<double>(used.tv_nsec) / 1e3;
}

double Child::Status(const std::string& field) const {
  const std::string status = testing::Contents("/proc/" + std::to_string(pid_) + "/status");
  return std::stod(status.substr(status.find(field) + field.size()));
}

}  // namespace secateur::bench
