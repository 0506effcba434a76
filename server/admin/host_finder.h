#pragma once

#include <map>
#include <optional>
#include <string>

#include "server/fleet/call.h"
#include "server/store/hosts.h"

namespace secateur::server {

// Finds the host that an operator means: by its id or name as written, or else by its name in any
// letter case, or else with or without `.local`. It reads all names at most once, so one finder
// serves a whole file of them.
class HostFinder {
 public:
  explicit HostFinder(Call& call) : call_(call) {}

  // NOT_FOUND if no host fits, and INVALID_ARGUMENT if several do. One that is still in the fleet
  // outranks those that are gone.
  absl::StatusOr<Host> Find(const std::string& name);

 private:
  struct Known {
    std::string name;
    bool present = false;
  };

  absl::Status ReadNames();

  Call& call_;
  // By name in lower case.
  std::optional<std::multimap<std::string, Known>> known_;
};

}  // namespace secateur::server
