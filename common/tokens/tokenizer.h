#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>

#include "common/tokens/rank_table.h"

struct pcre2_real_code_8;

namespace secateur::tokens {

// Counts byte-pair tokens as tiktoken does for ordinary text. Thread-safe.
class Tokenizer {
 public:
  // A longer run of letters, punctuation or white space is counted in parts of this size.
  static constexpr size_t kMaxPieceBytes = 64 << 10;

  // `packed_table` is borrowed; see RankTable.
  explicit Tokenizer(std::string_view packed_table);

  // A byte that is not UTF-8 counts as one token.
  int64_t Count(std::string_view text) const;

 private:
  RankTable ranks_;
  std::shared_ptr<pcre2_real_code_8> splitter_;
};

// OpenAI's encoding since GPT-4o. For Claude its counts are a floor.
const Tokenizer& O200k();

}  // namespace secateur::tokens
