#include "agent/accounting/names.h"

#include <algorithm>

#include "common/protos/schema.h"

namespace secateur::agent {

const std::string& Names::Admit(const std::string& name, size_t limit) {
  static const std::string kOther = "(other)";
  if (const auto known = known_.find(name); known != known_.end()) return *known;
  std::string plain = rpc::AsText(name, kMaxBytes);
  std::ranges::replace_if(plain, [](unsigned char c) { return c < ' ' || c == 0x7F; }, '?');
  if (known_.size() >= limit && !known_.contains(plain)) return kOther;
  return *known_.insert(std::move(plain)).first;
}

}  // namespace secateur::agent
