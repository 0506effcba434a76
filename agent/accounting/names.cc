#include "agent/accounting/names.h"

#include <algorithm>

namespace secateur::agent {

const std::string& Names::Admit(const std::string& name) {
  static const std::string kOther = "(other)";
  if (const auto known = known_.find(name); known != known_.end()) return *known;
  std::string plain = name.substr(0, kMaxBytes);
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  if (known_.size() >= limit_ && !known_.contains(plain)) return kOther;
  return *known_.insert(std::move(plain)).first;
}

}  // namespace secateur::agent
