#pragma once

#include <map>
#include <utility>

#include "agent/accounting/sizes.h"

namespace secateur::agent {

// Figures that wait, by set of tools, to be spread over the tools, so that a request costs one
// look-up and not one a tool. The keys keep their sets in memory.
template <typename Key, typename Figures>
class Unspread {
 public:
  // `key` is or holds `sizes`.
  Figures& Of(Key key, const ToolSizes& sizes) {
    const auto [entry, added] = figures_.try_emplace(std::move(key));
    if (added) tools_ += sizes.manifest->tools.size();
    return entry->second;
  }

  bool full() const { return figures_.size() >= kMaxSets || tools_ >= kMaxTools; }

  std::map<Key, Figures> Take() {
    tools_ = 0;
    return std::exchange(figures_, {});
  }

 private:
  static constexpr size_t kMaxSets = 64;
  static constexpr size_t kMaxTools = 50'000;

  std::map<Key, Figures> figures_;
  size_t tools_ = 0;
};

}  // namespace secateur::agent
