#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "common/base/recent.h"

namespace secateur::json {

// Where the tokens were in the fronts and backs of valid texts that were seen lately. A turn of a
// conversation is the turn before with something new in the middle, and hashing the rest costs a
// fifth of indexing it again. It keeps hashes and offsets, never text. Thread-safe.
class Memory {
 public:
  static constexpr size_t kBlockBytes = 4096;

  struct Block {
    // From the block's start.
    std::vector<uint16_t> tokens;
    // For a bracket that also closes in this block, how many tokens later; otherwise 0.
    std::vector<uint16_t> reach;
    bool escapes_ascii = false;

    size_t Weight() const { return 160 + 2 * tokens.size() * sizeof(uint16_t); }
  };

  // Whole blocks from one end of a text, from that end inwards.
  struct Run {
    std::vector<std::shared_ptr<const Block>> blocks;
    // Covers all of them, so that a block is known only in the same surroundings.
    uint64_t key = 0;

    size_t bytes() const { return blocks.size() * kBlockBytes; }
  };

  // The two do not overlap.
  struct Known {
    Run front;
    Run back;
  };

  Known Recall(std::string_view text);
  // Adds what lies between the known parts of a valid text, whose tokens start at `starts`.
  // `closers` is read only at opening brackets.
  void Learn(std::string_view text, const Known& known, std::span<const uint32_t> starts,
             const uint32_t* closers, bool escapes_ascii);

 private:
  // Enough for some 50 MB of conversation.
  Recent<Block> blocks_{8 << 20};
};

}  // namespace secateur::json
