#include "agent/proxy/body_buffer.h"

#include <algorithm>
#include <bit>
#include <utility>

#include <sys/mman.h>

namespace secateur::agent::proxy {
namespace {

constexpr size_t kPaddingBytes = 64;
constexpr size_t kSmallestBlockBytes = 64 << 10;
constexpr size_t kMaxSpareBytes = 64 << 20;

void Unmap(std::span<char> block) { munmap(block.data(), block.size()); }

}  // namespace

BodyStore::BodyStore(size_t budget_bytes, size_t largest_body_bytes)
    : budget_(budget_bytes), largest_(largest_body_bytes) {}

BodyStore::~BodyStore() {
  for (const Spare& spare : spares_) Unmap(spare.block);
}

void BodyStore::Trim() {
  const std::lock_guard lock(mutex_);
  std::erase_if(spares_, [&](const Spare& spare) {
    if (spare.stale) {
      spare_bytes_ -= spare.block.size();
      Unmap(spare.block);
    }
    return spare.stale;
  });
  for (Spare& spare : spares_) spare.stale = true;
}

bool BodyStore::Charge(size_t bytes, bool large) {
  const size_t limit = large ? budget_ / 4 * 3 : budget_;
  for (size_t held = held_; held + bytes <= limit;) {
    if (held_.compare_exchange_weak(held, held + bytes)) return true;
  }
  return false;
}

// Mapped directly, since malloc would keep a freed block's pages in the process.
std::span<char> BodyStore::TakeBlock(size_t capacity) {
  {
    const std::lock_guard lock(mutex_);
    const auto spare = std::find_if(spares_.rbegin(), spares_.rend(), [&](const Spare& each) {
      return each.block.size() == capacity;
    });
    if (spare != spares_.rend()) {
      const std::span<char> block = spare->block;
      spares_.erase(std::next(spare).base());
      spare_bytes_ -= capacity;
      return block;
    }
  }
  void* memory = mmap(nullptr, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (memory == MAP_FAILED) return {};
  return {static_cast<char*>(memory), capacity};
}

void BodyStore::ReturnBlock(std::span<char> block) {
  if (block.empty()) return;
  {
    const std::lock_guard lock(mutex_);
    if (block.size() <= 2 * kLargeBodyBytes && spare_bytes_ + block.size() <= kMaxSpareBytes) {
      spares_.push_back({block});
      spare_bytes_ += block.size();
      return;
    }
  }
  Unmap(block);
}

bool BodyBuffer::Reserve(size_t total) {
  if (total <= reserved_) return true;
  if (!store_.Charge(total - reserved_, total > kLargeBodyBytes)) return false;
  if (total + kPaddingBytes > block_.size()) {
    // A large body that still grows gets all the room that it may need, to be copied no more.
    // Pages cost nothing until they are written to.
    const size_t wanted =
        total > kLargeBodyBytes && size_ > 0 ? std::max(total, store_.largest_) : total;
    const std::span<char> block =
        store_.TakeBlock(std::bit_ceil(std::max(wanted + kPaddingBytes, kSmallestBlockBytes)));
    if (block.empty()) {
      store_.held_ -= total - reserved_;
      return false;
    }
    view().copy(block.data(), size_);
    store_.ReturnBlock(std::exchange(block_, block));
  }
  reserved_ = total;
  return true;
}

bool BodyBuffer::Append(std::string_view data) {
  if (!Reserve(size_ + data.size())) return false;
  Commit(data.copy(room().data(), data.size()));
  return true;
}

void BodyBuffer::Release() {
  store_.ReturnBlock(std::exchange(block_, {}));
  store_.held_ -= std::exchange(reserved_, 0);
  size_ = 0;
}

}  // namespace secateur::agent::proxy
