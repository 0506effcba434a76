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
  static constexpr size_t kSmallestBlockBytes = 4096;

  struct Token {
    // From the block's start.
    uint16_t offset;
    // For a bracket that also closes in this block, how many tokens later; otherwise 0.
    uint16_t reach;
  };

  struct Block {
    std::vector<Token> tokens;
    bool escapes_ascii = false;

    size_t Weight() const { return 128 + tokens.size() * sizeof(Token); }
  };

  // Whole blocks from one end of a text, from that end inwards.
  struct Run {
    std::vector<std::shared_ptr<const Block>> blocks;
    // Covers all of them, so that a block is known only in the same surroundings.
    uint64_t key = 0;
  };

  // The two do not overlap.
  struct Known {
    size_t block_bytes = 0;
    Run front;
    Run back;

    size_t blocks() const { return front.blocks.size() + back.blocks.size(); }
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
