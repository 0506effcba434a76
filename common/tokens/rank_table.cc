#include "common/tokens/rank_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// Layout, in 32-bit words: the token count, the slots, the starts; then the texts and the pattern.
namespace secateur::tokens {
namespace {

// A slot holds a rank below some bits of its token's hash, which settle most misses on the spot.
constexpr uint32_t kRankMask = (1 << 18) - 1;
constexpr uint32_t kEmptySlot = UINT32_MAX;
constexpr uint32_t kSlotsPerToken = 2;

struct Probe {
  Probe(std::string_view token, uint32_t slot_count) : slot_count(slot_count) {
    const uint64_t hash = XXH3_64bits(token.data(), token.size());
    slot = ((hash >> 32) * slot_count) >> 32;
    tag = static_cast<uint32_t>(hash) & ~kRankMask;
  }
  void Advance() { slot = slot + 1 == slot_count ? 0 : slot + 1; }

  uint32_t slot_count;
  uint32_t slot;
  uint32_t tag;
};

}  // namespace

std::string RankTable::Pack(std::string_view pattern, const std::vector<std::string>& tokens) {
  const auto count = static_cast<uint32_t>(tokens.size());
  std::vector<uint32_t> words(1 + count * kSlotsPerToken, kEmptySlot);
  words[0] = count;
  std::string texts;
  for (uint32_t rank = 0; rank < count; ++rank) {
    Probe probe(tokens[rank], count * kSlotsPerToken);
    while (words[1 + probe.slot] != kEmptySlot) probe.Advance();
    words[1 + probe.slot] = probe.tag | rank;
    words.push_back(texts.size());
    texts += tokens[rank];
  }
  words.push_back(texts.size());
  std::string packed(reinterpret_cast<const char*>(words.data()), words.size() * sizeof(uint32_t));
  return packed.append(texts).append(pattern);
}

RankTable::RankTable(std::string_view packed) {
  const auto* words = reinterpret_cast<const uint32_t*>(packed.data());
  const uint32_t count = words[0];
  slot_count_ = count * kSlotsPerToken;
  slots_ = words + 1;
  starts_ = slots_ + slot_count_;
  texts_ = reinterpret_cast<const char*>(starts_ + count + 1);
  pattern_ = {texts_ + starts_[count], packed.data() + packed.size()};
}

uint32_t RankTable::Rank(std::string_view token) const {
  for (Probe probe(token, slot_count_); slots_[probe.slot] != kEmptySlot; probe.Advance()) {
    if ((slots_[probe.slot] & ~kRankMask) != probe.tag) continue;
    const uint32_t rank = slots_[probe.slot] & kRankMask;
    if (token == std::string_view(texts_ + starts_[rank], texts_ + starts_[rank + 1])) return rank;
  }
  return kNoRank;
}

}  // namespace secateur::tokens
