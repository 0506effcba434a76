#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include <absl/status/status.h>

namespace secateur::agent::proxy {

// Above this a body is large: it is edited off the loop, and leaves part of the budget to others.
inline constexpr size_t kLargeBodyBytes = 4 << 20;

// The memory of all request bodies: one budget, and blocks that are used again, because fresh pages
// cost more than the copy that fills them. Thread-safe.
class BodyStore {
 public:
  BodyStore(size_t budget_bytes, size_t largest_body_bytes);
  ~BodyStore();

  size_t held_bytes() const { return held_; }

  // Gives the system the blocks that nobody has used since the last call.
  void Trim();

 private:
  friend class BodyBuffer;
  struct Spare {
    std::span<char> block;
    bool stale = false;
  };

  bool Charge(size_t bytes, bool large);
  // Empty if the system refuses.
  std::span<char> TakeBlock(size_t capacity);
  void ReturnBlock(std::span<char> block);

  const size_t budget_;
  const size_t largest_;
  std::atomic<size_t> held_ = 0;
  std::mutex mutex_;
  std::vector<Spare> spares_;
  size_t spare_bytes_ = 0;
};

// For a request whose body finds no room.
inline absl::Status OverBudget() {
  return absl::ResourceExhaustedError("too many large requests are in flight; try again");
}

// One body, in one piece, with 64 readable bytes after it.
class BodyBuffer {
 public:
  explicit BodyBuffer(BodyStore& store) : store_(store) {}
  BodyBuffer(const BodyBuffer&) = delete;
  BodyBuffer& operator=(const BodyBuffer&) = delete;
  ~BodyBuffer() { Release(); }

  // Makes room for `total` bytes. False, with nothing changed, if the budget has none just now.
  bool Reserve(size_t total);
  // Reserved, and not filled yet.
  std::span<char> room() const { return block_.subspan(size_, reserved_ - size_); }
  void Commit(size_t bytes) { size_ += bytes; }
  // Fails as Reserve does.
  bool Append(std::string_view data);

  std::string_view view() const { return {block_.data(), size_}; }
  void Release();

 private:
  BodyStore& store_;
  std::span<char> block_;
  size_t size_ = 0;
  size_t reserved_ = 0;
};

}  // namespace secateur::agent::proxy
