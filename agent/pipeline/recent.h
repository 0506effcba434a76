#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include <absl/container/flat_hash_map.h>

namespace secateur::agent {

// Remembers the values that were used lately, by a hash of what they were made from. It holds at
// most about twice `budget` in weight. Thread-safe.
template <typename T>
class Recent {
 public:
  explicit Recent(size_t budget) : budget_(budget) {}

  // `make` returns a T, which has a Weight(). It runs outside the lock.
  template <typename Make>
  std::shared_ptr<const T> Get(uint64_t key, const Make& make) {
    std::unique_lock lock(mutex_);
    if (const auto found = young_.find(key); found != young_.end()) return found->second;
    std::shared_ptr<const T> value;
    if (const auto found = old_.find(key); found != old_.end()) {
      value = found->second;
    } else {
      lock.unlock();
      value = std::shared_ptr<const T>(new T(make()));
      lock.lock();
    }
    if (value->Weight() > budget_) return value;
    if ((weight_ += value->Weight()) > budget_) {
      old_ = std::exchange(young_, {});
      weight_ = value->Weight();
    }
    return young_.try_emplace(key, value).first->second;
  }

 private:
  const size_t budget_;
  std::mutex mutex_;
  absl::flat_hash_map<uint64_t, std::shared_ptr<const T>> young_;
  absl::flat_hash_map<uint64_t, std::shared_ptr<const T>> old_;
  size_t weight_ = 0;
};

}  // namespace secateur::agent
