#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include <absl/time/time.h>

#include "common/http/message/address.h"

namespace secateur::agent {

// How often one client did not accept the agent's certificate for one host.
struct Refusal {
  http::Address address;
  // As it named itself; may be empty.
  std::string client;
  int64_t count = 0;
  absl::Time last_time;
};

// The most recent 64. Thread-safe.
class Refusals {
 public:
  void Count(const http::Address& address, std::string_view client, absl::Time now);
  std::vector<Refusal> List() const;

  // A client that exits in mid-handshake looks like one that refuses without a word. These tell
  // them apart, by the user name in the proxy URL.
  void NoteTrust(const std::string& user, absl::Time now);
  bool TrustedLately(const std::string& user, absl::Time now) const;

 private:
  mutable std::mutex mutex_;
  std::vector<Refusal> refusals_;
  std::map<std::string, absl::Time> last_trusted_;
};

}  // namespace secateur::agent
