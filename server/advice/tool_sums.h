#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "secateur/v1/ledger.pb.h"
#include "server/advice/evidence.h"

namespace secateur::tools {

// Each host's tool rows added up over days, so that any choice of hosts can be made into Evidence
// without the rows. The result is that of Evidence::Add for each of them.
class ToolSums {
 public:
  // `day` has only `tools`.
  void Add(int64_t host, const v1::Report& day);
  void Forget(int64_t host) { hosts_.erase(host); }

  // Adds the sums of the hosts that `evidence` has.
  void AddTo(Evidence& evidence) const;

 private:
  // The tool, the client and the namespace.
  using Name = std::tuple<std::string, std::string, std::optional<std::string>>;

  struct Sum {
    // An index into `names_`.
    size_t name = 0;
    int64_t bytes = 0;
    int64_t tokens = 0;
    int64_t catalogue_tokens = 0;
    int64_t schema_tokens = 0;
    ToolUse use;
  };

  struct HostSums {
    int64_t first_day = INT64_MAX;
    std::vector<Sum> tools;
  };

  bool IsNamed(const Sum& sum, const v1::ToolRow& row) const;
  size_t Intern(const v1::ToolRow& row);

  std::vector<Name> names_;
  absl::flat_hash_map<Name, size_t> indexes_;
  absl::flat_hash_map<int64_t, HostSums> hosts_;
};

}  // namespace secateur::tools
