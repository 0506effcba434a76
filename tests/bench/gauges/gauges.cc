#include "tests/bench/gauges/gauges.h"

#include <ctime>
#include <stdexcept>

#include <sched.h>

namespace secateur::bench {
namespace {

const cpu_set_t kAllowed = [] {
  cpu_set_t set;
  sched_getaffinity(0, sizeof(set), &set);
  return set;
}();

double StatusField(const testing::Process& process, const std::string& field) {
  const std::string status =
      testing::Contents("/proc/" + std::to_string(process.pid()) + "/status");
  return std::stod(status.substr(status.find(field) + field.size()));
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

double CpuMicros(const testing::Process& process) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(process.pid(), &clock) != 0 || clock_gettime(clock, &used) != 0) {
    throw std::runtime_error("a proxy has died");
  }
  return static_cast<double>(used.tv_sec) * 1e6 + static_cast<double>(used.tv_nsec) / 1e3;
}

double ResidentKb(const testing::Process& process) { return StatusField(process, "VmRSS:"); }
double AnonymousKb(const testing::Process& process) { return StatusField(process, "RssAnon:"); }
double PeakResidentKb(const testing::Process& process) { return StatusField(process, "VmHWM:"); }

}  // namespace secateur::bench
