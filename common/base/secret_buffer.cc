#include "common/base/secret_buffer.h"

#include <algorithm>
#include <cstring>
#include <deque>
#include <mutex>
#include <new>
#include <stdexcept>

#include <sys/mman.h>
#include <unistd.h>

namespace secateur {
namespace {

size_t WholePages(size_t bytes) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  return (bytes / page + 1) * page;
}

char* MapUndumped(size_t bytes) {
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) throw std::bad_alloc();
#ifdef MADV_DONTDUMP
  if (madvise(pages, bytes, MADV_DONTDUMP) != 0) {
    munmap(pages, bytes);
    throw std::bad_alloc();
  }
#endif
  return static_cast<char*>(pages);
}

// Pages that have been overwritten, kept for the next buffer. New ones would cost a fault each,
// which is several times what filling them costs. Thread-safe.
class SparePages {
 public:
  // At least `bytes`, and at most a quarter more. Empty if there are none.
  std::span<char> Take(size_t bytes) {
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(spares_.rbegin(), spares_.rend(), [&](std::span<char> spare) {
      return spare.size() >= bytes && spare.size() <= bytes + bytes / 4;
    });
    if (found == spares_.rend()) return {};
    const std::span<char> pages = *found;
    spares_.erase(std::next(found).base());
    bytes_ -= pages.size();
    return pages;
  }

  void Put(std::span<char> pages) {
    const std::lock_guard lock(mutex_);
    spares_.push_back(pages);
    bytes_ += pages.size();
    for (; bytes_ > kMostBytes || spares_.size() > kMostSpares; spares_.pop_front()) {
      bytes_ -= spares_.front().size();
      munmap(spares_.front().data(), spares_.front().size());
    }
  }

 private:
  static constexpr size_t kMostBytes = 16 << 20;
  static constexpr size_t kMostSpares = 16;

  std::mutex mutex_;
  // Oldest first.
  std::deque<std::span<char>> spares_;
  size_t bytes_ = 0;
};

SparePages& Spares() {
  // Never destroyed: buffers may be dropped while the process exits.
  static auto* const spares = new SparePages();
  return *spares;
}

std::span<char> PagesFor(size_t capacity) {
  const std::span<char> spare = Spares().Take(WholePages(capacity));
  if (!spare.empty()) return spare;
  // With room for a conversation's next turns.
  const size_t bytes = WholePages(capacity + capacity / 8);
  return {MapUndumped(bytes), bytes};
}

}  // namespace

SecretBuffer::SecretBuffer(size_t capacity) : pages_(PagesFor(capacity)) {}

SecretBuffer::~SecretBuffer() {
  // The compiler cannot drop this: for all it knows, the pages' next owner reads them.
  std::memset(pages_.data(), 0, size_);
  Spares().Put(pages_);
}

std::string_view SecretBuffer::Append(std::string_view text) {
  if (text.size() > pages_.size() - size_) throw std::length_error("a secret buffer is full");
  const std::string_view copy(pages_.data() + size_, text.size());
  text.copy(pages_.data() + size_, text.size());
  size_ += text.size();
  return copy;
}

}  // namespace secateur
