#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace secateur::tokens {

// A vocabulary as a hash table that is used where it lies, so that loading it costs nothing.
class RankTable {
 public:
  static constexpr uint32_t kNoRank = UINT32_MAX;

  // The bytes of a table, in this machine's byte order. `tokens` are in order of rank.
  static std::string Pack(std::string_view pattern, const std::vector<std::string>& tokens);

  // `packed` is borrowed, and aligned to four bytes.
  explicit RankTable(std::string_view packed);

  // The regular expression that cuts text into the pieces that are merged.
  std::string_view pattern() const { return pattern_; }
  uint32_t Rank(std::string_view token) const;

 private:
  uint32_t slot_count_;
  const uint32_t* slots_;
  // Where each token starts in `texts_`, and where the last one ends.
  const uint32_t* starts_;
  const char* texts_;
  std::string_view pattern_;
};

}  // namespace secateur::tokens
