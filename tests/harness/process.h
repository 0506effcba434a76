#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>
#include <sys/types.h>

#include "tests/support/paths.h"

// Nothing in the harness returns an error: it throws, which fails the test with the cause.
namespace secateur::testing {

using Arguments = std::vector<std::string>;
using Environment = std::map<std::string, std::string>;

// Polls, and returns whether the condition came to hold.
[[nodiscard]] bool WaitUntil(const std::function<bool()>& condition,
                             absl::Duration limit = absl::Seconds(60));

// A child with its output captured. It is killed and reaped when this goes, and dies with the
// thread that made it.
class Process {
 public:
  // `argv[0]` is a path. The child has no other variables than `environment`.
  Process(const Arguments& argv, const Environment& environment, const std::string& folder,
          const std::string& input = "");
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool Running();
  void Signal(int signal);
  // The exit code, or 128 plus the signal.
  int Wait();

  // So far.
  std::string Out() const;
  std::string Err() const;

 private:
  TempFolder files_;
  pid_t pid_ = 0;
  std::optional<int> exit_code_;
};

// A loopback port that a child can listen on, again and again, and that nobody else is given.
class Port {
 public:
  Port();
  Port(const Port&) = delete;
  Port& operator=(const Port&) = delete;
  ~Port();

  uint16_t number() const { return number_; }
  // "127.0.0.1:N", and the same after "http://".
  std::string address() const;
  std::string url() const;

 private:
  int socket_;
  uint16_t number_ = 0;
};

}  // namespace secateur::testing
