#include "server/rollout/host_table.h"

#include <algorithm>
#include <numeric>
#include <vector>

namespace secateur::rollout {

HostTable::HostTable(v1::HostFigures& stored, int width)
    : stored_(stored), width_(width), sorted_(stored.hosts_size()) {
  stored_.mutable_figures()->Resize(sorted_ * width_, 0);
}

std::span<int64_t> HostTable::At(int place) const {
  return {stored_.mutable_figures()->mutable_data() + ptrdiff_t{place} * width_,
          static_cast<size_t>(width_)};
}

std::span<int64_t> HostTable::Of(int64_t host) {
  const std::span sorted(stored_.hosts().data(), static_cast<size_t>(sorted_));
  if (const auto found = std::ranges::lower_bound(sorted, host);
      found != sorted.end() && *found == host) {
    return At(static_cast<int>(found - sorted.begin()));
  }
  const auto [place, is_new] = added_.try_emplace(host, stored_.hosts_size());
  if (is_new) {
    stored_.add_hosts(host);
    stored_.mutable_figures()->Resize(stored_.hosts_size() * width_, 0);
  }
  return At(place->second);
}

void HostTable::ForEach(
    absl::FunctionRef<void(int64_t host, std::span<const int64_t>)> visit) const {
  for (int place = 0; place < stored_.hosts_size(); ++place) visit(stored_.hosts(place), At(place));
}

void HostTable::Sort() {
  if (added_.empty()) return;
  std::vector<int> places(stored_.hosts_size());
  std::iota(places.begin(), places.end(), 0);
  const auto by_host = [&](int a, int b) { return stored_.hosts(a) < stored_.hosts(b); };
  std::sort(places.begin() + sorted_, places.end(), by_host);
  std::inplace_merge(places.begin(), places.begin() + sorted_, places.end(), by_host);
  v1::HostFigures sorted;
  for (const int place : places) {
    sorted.add_hosts(stored_.hosts(place));
    for (const int64_t figure : At(place)) sorted.add_figures(figure);
  }
  stored_.Swap(&sorted);
  sorted_ = stored_.hosts_size();
  added_.clear();
}

}  // namespace secateur::rollout
