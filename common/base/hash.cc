#include "common/base/hash.h"

#include <xxhash.h>

#if defined(__x86_64__) && defined(__linux__)
// Debian's library has the AVX2 dispatcher, but not its header.
extern "C" XXH64_hash_t XXH3_64bits_dispatch(const void* input, size_t size);
#define XXH3_64bits XXH3_64bits_dispatch
#endif

namespace secateur {

uint64_t Hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t Mix(uint64_t first, uint64_t second) {
  const uint64_t pair[] = {first, second};
  return XXH3_64bits(pair, sizeof pair);
}

}  // namespace secateur
