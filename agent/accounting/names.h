#pragma once

#include <cstddef>
#include <string>
#include <unordered_set>

namespace secateur::agent {

// Keeps names that come from traffic few, short and printable. Not thread-safe.
class Names {
 public:
  static constexpr size_t kMaxBytes = 256;

  explicit Names(size_t limit) : limit_(limit) {}

  // `name`, cut to kMaxBytes and with ? for each control character and each byte that is not UTF-8;
  // or "(other)" if it is new and `limit` names are known. Valid until Forget.
  const std::string& Admit(const std::string& name) { return Admit(name, limit_); }
  // The same with room for as many again, which names that are merely offered cannot use up. The
  // server must hear of every call, or it would let a list remove a tool that is in use.
  const std::string& AdmitCalled(const std::string& name) { return Admit(name, 2 * limit_); }
  void Forget() { known_.clear(); }

 private:
  const std::string& Admit(const std::string& name, size_t limit);

  size_t limit_;
  std::unordered_set<std::string> known_;
};

}  // namespace secateur::agent
