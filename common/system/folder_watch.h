#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/system/stop_signal.h"
#include "common/system/worker.h"

namespace secateur {

// Calls `on_change`, on a thread of its own, when a file in one of the folders may have changed.
// Where the system does not tell of changes, that is every second.
class FolderWatch {
 public:
  FolderWatch(const std::vector<std::string>& folders, std::function<void()> on_change);
  ~FolderWatch();

 private:
  const int events_;
  StopSignal stop_;
  Worker worker_;
};

}  // namespace secateur
