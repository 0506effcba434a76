#include "common/tokens/tokenizer.h"

#include <algorithm>
#include <functional>
#include <vector>

#include <pcre2.h>

#include "common/base/embedded.h"

namespace secateur::tokens {

std::span<const EmbeddedFile> EmbeddedRanks();

namespace {

// Merges the neighbours with the lowest rank, leftmost first, until no pair is a token. A heap
// keeps a long piece from taking quadratic time.
class Merger {
 public:
  explicit Merger(const RankTable& ranks) : ranks_(ranks) {}

  int64_t Count(std::string_view piece) {
    if (piece.size() == 1 || ranks_.Rank(piece) != RankTable::kNoRank) return 1;
    piece_ = piece;
    const auto size = static_cast<uint32_t>(piece.size());
    parts_.resize(size);
    for (uint32_t i = 0; i < size; ++i) parts_[i] = {.previous = i - 1, .next = i + 1};
    for (uint32_t i = 0; i < size; ++i) Offer(i);

    int64_t count = size;
    while (!heap_.empty()) {
      std::ranges::pop_heap(heap_, std::greater());
      const uint64_t offer = heap_.back();
      heap_.pop_back();
      const auto start = static_cast<uint32_t>(offer);
      Part& part = parts_[start];
      if (part.pair_rank != offer >> 32) continue;  // One of the two has merged since.
      parts_[part.next].pair_rank = RankTable::kNoRank;
      part.next = parts_[part.next].next;
      if (part.next < size) parts_[part.next].previous = start;
      --count;
      Offer(start);
      if (start > 0) Offer(part.previous);
    }
    return count;
  }

 private:
  // Indexed by its first byte.
  struct Part {
    uint32_t previous;
    uint32_t next;
    // Of this part joined with the next.
    uint32_t pair_rank;
  };

  void Offer(uint32_t start) {
    Part& part = parts_[start];
    part.pair_rank = part.next < piece_.size()
                         ? ranks_.Rank(piece_.substr(start, parts_[part.next].next - start))
                         : RankTable::kNoRank;
    if (part.pair_rank == RankTable::kNoRank) return;
    heap_.push_back(uint64_t{part.pair_rank} << 32 | start);
    std::ranges::push_heap(heap_, std::greater());
  }

  const RankTable& ranks_;
  std::string_view piece_;
  std::vector<Part> parts_;
  std::vector<uint64_t> heap_;
};

}  // namespace

Tokenizer::Tokenizer(std::string_view packed_table) : ranks_(packed_table) {
  int error = 0;
  PCRE2_SIZE error_offset = 0;
  splitter_.reset(
      pcre2_compile(reinterpret_cast<PCRE2_SPTR>(ranks_.pattern().data()), ranks_.pattern().size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_MATCH_INVALID_UTF | PCRE2_ANCHORED, &error,
                    &error_offset, nullptr),
      pcre2_code_free);
  pcre2_jit_compile(splitter_.get(), PCRE2_JIT_COMPLETE);
}

int64_t Tokenizer::Count(std::string_view text) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(match.get());
  Merger merger(ranks_);
  int64_t count = 0;
  while (!text.empty()) {
    const bool matched =
        pcre2_match(splitter_.get(), reinterpret_cast<PCRE2_SPTR>(text.data()),
                    std::min(text.size(), kMaxPieceBytes), 0, 0, match.get(), nullptr) >= 0;
    const size_t length = matched && bounds[0] == 0 ? bounds[1] : 1;
    count += merger.Count(text.substr(0, length));
    text.remove_prefix(length);
  }
  return count;
}

const Tokenizer& O200k() {
  static const auto* const tokenizer = new Tokenizer(EmbeddedRanks()[0].contents);
  return *tokenizer;
}

}  // namespace secateur::tokens
