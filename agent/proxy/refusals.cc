#include "agent/proxy/refusals.h"

#include <algorithm>

#include <absl/strings/ascii.h>

namespace secateur::agent {
namespace {

constexpr size_t kMostRefusals = 64;
constexpr size_t kMaxNameBytes = 64;

}  // namespace

void Refusals::Count(const http::Address& address, std::string_view client, absl::Time now) {
  std::string name(client.substr(0, kMaxNameBytes));
  std::ranges::replace_if(name, [](char c) { return !absl::ascii_isprint(c); }, '?');
  const std::lock_guard lock(mutex_);
  auto found = std::ranges::find_if(refusals_, [&](const Refusal& each) {
    return each.address == address && each.client == name;
  });
  if (found == refusals_.end()) {
    if (refusals_.size() == kMostRefusals) {
      refusals_.erase(std::ranges::min_element(refusals_, {}, &Refusal::last_time));
    }
    found = refusals_.insert(refusals_.end(), {.address = address, .client = name});
  }
  ++found->count;
  found->last_time = now;
}

std::vector<Refusal> Refusals::List() const {
  const std::lock_guard lock(mutex_);
  return refusals_;
}

}  // namespace secateur::agent
