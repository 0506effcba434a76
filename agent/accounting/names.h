#pragma once

#include <cstddef>
#include <string>
#include <unordered_set>

namespace secateur::agent {

// Keeps names that come from traffic few, short and printable. Not thread-safe.
class Names {
 public:
  static constexpr size_t kMaxBytes = 200;

  explicit Names(size_t limit) : limit_(limit) {}

  // `name`, cut to kMaxBytes and with ? for each byte that is not printable ASCII; or "(other)" if
  // it is new and `limit` names are known. Valid until Forget.
  const std::string& Admit(const std::string& name);
  void Forget() { known_.clear(); }

 private:
  size_t limit_;
  std::unordered_set<std::string> known_;
};

}  // namespace secateur::agent
