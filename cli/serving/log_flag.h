#pragma once

#include <string>

#include "cli/framework/command.h"

namespace secateur::cli {

// --log-format, for the commands that serve.
class LogFlag {
 public:
  // The result lasts as long as `command`.
  static LogFlag& Of(Command command);

  // Call it before any thread starts.
  void Apply() const;

 private:
  std::string format_ = "text";
};

}  // namespace secateur::cli
