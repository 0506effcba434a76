#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

namespace secateur::bench {

// The load and the sink run on the first core that is allowed, the proxy under test on the last.
enum class Cores { kFirst, kLast, kAll };

// For this thread, and for the threads and processes that it starts.
void RunOn(Cores cores);

// A process with an environment of its own, which ends when this does.
class Child {
 public:
  Child(std::vector<std::string> command, std::vector<std::string> environment,
        const std::string& log, Cores cores);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  // User and system time of all its threads.
  double CpuMicros() const;
  double ResidentKb() const { return Status("VmRSS:"); }
  double PeakResidentKb() const { return Status("VmHWM:"); }

 private:
  double Status(const std::string& field) const;

  pid_t pid_;
};

}  // namespace secateur::bench
