#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>
#include <sys/types.h>

namespace secateur::audit {

inline constexpr size_t kMaxAnswerBytes = 64 << 20;

struct Launch {
  // The first is looked up in PATH.
  std::vector<std::string> arguments;
  // On top of this process's environment, less its own secrets.
  std::map<std::string, std::string> environment;
  std::string folder;
};

// A program that is spoken to in lines. It ends, with all that it has started, when this does.
class Child {
 public:
  static absl::StatusOr<std::unique_ptr<Child>> Start(const Launch& launch, absl::Time deadline);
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
