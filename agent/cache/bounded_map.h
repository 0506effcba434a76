#pragma once

#include <cstdint>
#include <unordered_map>
#include <utility>

namespace secateur::agent {

// A map from hashes that forgets what has not been used for longest. It keeps at least the
// `capacity` entries that were used last, and at most twice as many. A pointer or reference that it
// gives lasts until the next call of operator[].
template <typename Value>
class BoundedMap {
 public:
  explicit BoundedMap(size_t capacity) : capacity_(capacity) {}

  // Null if there is none. This does not count as a use.
  Value* Find(uint64_t key) {
    for (auto* generation : {&newer_, &older_}) {
      if (const auto found = generation->find(key); found != generation->end()) {
        return &found->second;
      }
    }
    return nullptr;
  }

  Value& operator[](uint64_t key) {
    if (const auto found = newer_.find(key); found != newer_.end()) return found->second;
    auto node = older_.extract(key);
    if (newer_.size() >= capacity_) older_ = std::exchange(newer_, {});
    return node ? newer_.insert(std::move(node)).position->second : newer_[key];
  }

 private:
  size_t capacity_;
  std::unordered_map<uint64_t, Value> newer_;
  std::unordered_map<uint64_t, Value> older_;
};

}  // namespace secateur::agent
