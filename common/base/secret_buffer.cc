#include "common/base/secret_buffer.h"

#include <algorithm>
#include <cstring>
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

}  // namespace

SecretBuffer::SecretBuffer(size_t capacity)
    : footprint_(WholePages(capacity)), pages_(MapUndumped(footprint_)) {}

SecretBuffer::~SecretBuffer() {
  // The compiler cannot drop this: for all it knows, munmap reads the pages.
  std::memset(pages_, 0, size_);
  munmap(pages_, footprint_);
}

std::string_view SecretBuffer::Append(std::string_view text) {
  if (text.size() > footprint_ - size_) throw std::length_error("a secret buffer is full");
  const std::string_view copy(pages_ + size_, text.size());
  std::ranges::copy(text, pages_ + size_);
  size_ += text.size();
  return copy;
}

}  // namespace secateur
