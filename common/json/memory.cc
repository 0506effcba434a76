#include "common/json/memory.h"

#include <algorithm>

#include "common/base/hash.h"

namespace secateur::json {
namespace {

enum class End { kFront, kBack };

size_t BlockStart(std::string_view text, End end, size_t index) {
  return end == End::kFront ? index * Memory::kBlockBytes
                            : text.size() - (index + 1) * Memory::kBlockBytes;
}

uint64_t NextKey(uint64_t key, std::string_view text, size_t start) {
  return Mix(key, Hash(text.substr(start, Memory::kBlockBytes)));
}

}  // namespace

Memory::Known Memory::Recall(std::string_view text) {
  Known known{.front = {.key = 1}, .back = {.key = 2}};
  for (const End end : {End::kFront, End::kBack}) {
    Run& run = end == End::kFront ? known.front : known.back;
    while (known.front.bytes() + known.back.bytes() + kBlockBytes <= text.size()) {
      const uint64_t key = NextKey(run.key, text, BlockStart(text, end, run.blocks.size()));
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
  const size_t new_blocks = (text.size() - known.front.bytes() - known.back.bytes()) / kBlockBytes;
  for (const End end : {End::kFront, End::kBack}) {
    const Run& run = end == End::kFront ? known.front : known.back;
    uint64_t key = run.key;
    for (size_t i = 0; i < new_blocks; ++i) {
      const size_t start = BlockStart(text, end, run.blocks.size() + i);
      const size_t first = std::ranges::lower_bound(starts, start) - starts.begin();
      const size_t last = std::ranges::lower_bound(starts, start + kBlockBytes) - starts.begin();
      Block block{std::vector<uint16_t>(last - first), std::vector<uint16_t>(last - first),
                  escapes_ascii};
      for (size_t token = first; token < last; ++token) {
        block.tokens[token - first] = starts[token] - start;
        const char lead = text[starts[token]];
        if ((lead == '{' || lead == '[') && closers[token] < last) {
          block.reach[token - first] = closers[token] - token;
        }
      }
      key = NextKey(key, text, start);
      blocks_.Put(key, std::make_shared<const Block>(std::move(block)));
    }
  }
}

}  // namespace secateur::json
