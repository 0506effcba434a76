#include "agent/proxy/refusals.h"

#include <algorithm>

#include <absl/strings/ascii.h>

namespace secateur::agent {
namespace {

constexpr size_t kMostRefusals = 64;
constexpr size_t kMaxNameBytes = 64;
constexpr absl::Duration kLately = absl::Hours(1);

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

void Refusals::NoteTrust(const std::string& user, absl::Time now) {
  if (user.size() > kMaxNameBytes) return;
  const std::lock_guard lock(mutex_);
  last_trusted_[user] = now;
  if (last_trusted_.size() <= kMostRefusals) return;
  last_trusted_.erase(
      std::ranges::min_element(last_trusted_, {}, [](const auto& entry) { return entry.second; }));
}

bool Refusals::TrustedLately(const std::string& user, absl::Time now) const {
  const std::lock_guard lock(mutex_);
  const auto found = last_trusted_.find(user);
  return found != last_trusted_.end() && now - found->second < kLately;
}

std::vector<Refusal> Refusals::List() const {
  const std::lock_guard lock(mutex_);
  return refusals_;
}

}  // namespace secateur::agent
