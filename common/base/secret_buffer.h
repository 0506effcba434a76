#pragma once

#include <cstddef>
#include <span>
#include <string_view>

namespace secateur {

// Memory for keys and prompts that are kept for a while. It has pages of its own, which stay out of
// core dumps where the system allows that, and which are overwritten as soon as it is dropped.
class SecretBuffer {
 public:
  // Throws std::bad_alloc.
  explicit SecretBuffer(size_t capacity);
  SecretBuffer(const SecretBuffer&) = delete;
  SecretBuffer& operator=(const SecretBuffer&) = delete;
  ~SecretBuffer();

  // Returns the copy, which follows the one before. Throws std::length_error past the capacity.
  std::string_view Append(std::string_view text);

  // The memory that it takes: whole pages.
  size_t footprint() const { return pages_.size(); }

 private:
  std::span<char> pages_;
  size_t size_ = 0;
};

}  // namespace secateur
