#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <absl/status/statusor.h>
#include <absl/time/time.h>
#include <sys/types.h>

#include "cli/connect/launch.h"

namespace secateur::audit {

inline constexpr size_t kMaxAnswerBytes = 64 << 20;

// A program that is spoken to in lines. It ends, with all that it has started, when this does.
class Child {
 public:
  // It does not inherit our secrets. An empty `folder` is the current one. Thread-safe.
  static absl::StatusOr<std::unique_ptr<Child>> Start(const cli::Launch& launch,
                                                      const std::string& folder,
                                                      absl::Time deadline);
  ~Child();

  void WriteLine(const std::string& line) const;
  // Fails at the end of its output or at the deadline, quoting the last that it wrote to stderr.
  absl::StatusOr<std::string> ReadLine();

 private:
  Child() = default;
  absl::Status Failure(std::string_view what) const;

  absl::Time deadline_;
  pid_t pid_ = 0;
  // Our ends of its standard input, output and error.
  int pipes_[3] = {-1, -1, -1};
  std::string output_;
  std::string errors_;
};

}  // namespace secateur::audit
