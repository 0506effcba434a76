#include "common/json/memory.h"

#include <algorithm>

#include "common/base/hash.h"

namespace secateur::json {
namespace {

enum class End { kFront, kBack };

// Each block costs a look-up, and the two that a change falls in are indexed again. There are few
// steps, because a conversation that crosses one is learnt anew.
size_t BlockBytes(size_t text_bytes) {
  return Memory::kSmallestBlockBytes * (text_bytes < (128 << 10) ? 1
                                        : text_bytes < (1 << 20) ? 4
                                                                 : 8);
}

std::string_view BlockAt(std::string_view text, End end, size_t index, size_t bytes) {
  return text.substr(end == End::kFront ? index * bytes : text.size() - (index + 1) * bytes, bytes);
}

}  // namespace

Memory::Known Memory::Recall(std::string_view text) {
  Known known{.block_bytes = BlockBytes(text.size()), .front = {.key = 1}, .back = {.key = 2}};
  const size_t most = text.size() / known.block_bytes;
  for (const End end : {End::kFront, End::kBack}) {
    Run& run = end == End::kFront ? known.front : known.back;
    run.blocks.reserve(most - known.blocks());
    while (known.blocks() < most) {
      const uint64_t key =
          Mix(run.key, Hash(BlockAt(text, end, run.blocks.size(), known.block_bytes)));
      std::shared_ptr<const Block> block = blocks_.Find(key);
      if (block == nullptr) break;
      run.blocks.push_back(std::move(block));
      run.key = key;
    }
  }
  return known;
}

void Memory::Learn(std::string_view text, const Known& known, std::span<const uint32_t> starts,
                   const uint32_t* closers, bool escapes_ascii) {
  const size_t new_blocks = text.size() / known.block_bytes - known.blocks();
  for (const End end : {End::kFront, End::kBack}) {
    const Run& run = end == End::kFront ? known.front : known.back;
    uint64_t key = run.key;
    for (size_t i = 0; i < new_blocks; ++i) {
      const std::string_view bytes = BlockAt(text, end, run.blocks.size() + i, known.block_bytes);
      const size_t start = bytes.data() - text.data();
      const size_t first = std::ranges::lower_bound(starts, start) - starts.begin();
      const size_t last = std::ranges::lower_bound(starts, start + bytes.size()) - starts.begin();
      Block block{std::vector<Token>(last - first), escapes_ascii};
      for (size_t token = first; token < last; ++token) {
        const bool closes = (text[starts[token]] | 0x20) == '{' && closers[token] < last;
        block.tokens[token - first] = {static_cast<uint16_t>(starts[token] - start),
                                       static_cast<uint16_t>(closes ? closers[token] - token : 0)};
      }
      key = Mix(key, Hash(bytes));
      blocks_.Put(key, std::make_shared<const Block>(std::move(block)));
    }
  }
}

}  // namespace secateur::json
