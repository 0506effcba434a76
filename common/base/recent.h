#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>

#include <absl/container/flat_hash_map.h>

namespace secateur {

// Remembers the values that were used lately, by a hash of what they were made from. A T has a
// Weight(), and at most twice `budget` is held. Thread-safe.
template <typename T>
class Recent {
 public:
  explicit Recent(size_t budget) : budget_(budget) {}

  // Null if there is none.
  std::shared_ptr<const T> Find(uint64_t key) {
    std::unique_lock lock(mutex_);
    if (const auto found = young_.find(key); found != young_.end()) return found->second;
    const auto found = old_.find(key);
    if (found == old_.end()) return nullptr;
    std::shared_ptr<const T> value = found->second;
    lock.unlock();
    Put(key, value);
    return value;
  }

  void Put(uint64_t key, const std::shared_ptr<const T>& value) {
    const size_t weight = value->Weight();
    if (weight > budget_) return;
    // Freed after the lock has been released.
    Map forgotten;
    const std::lock_guard lock(mutex_);
    weight_ += weight;
    if (weight_ > budget_) {
      forgotten = std::exchange(old_, std::exchange(young_, {}));
      weight_ = weight;
    }
    young_.insert_or_assign(key, value);
  }

  // `make` returns a T, and runs outside the lock.
  template <typename Make>
  std::shared_ptr<const T> Get(uint64_t key, const Make& make) {
    std::shared_ptr<const T> value = Find(key);
    if (value != nullptr) return value;
    value = std::shared_ptr<const T>(new T(make()));
    Put(key, value);
    return value;
  }

 private:
  using Map = absl::flat_hash_map<uint64_t, std::shared_ptr<const T>>;

  const size_t budget_;
  std::mutex mutex_;
  Map young_;
  Map old_;
  size_t weight_ = 0;
};

}  // namespace secateur
