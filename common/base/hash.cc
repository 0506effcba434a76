#include "common/base/hash.h"

#include <xxhash.h>

#if defined(__x86_64__) && __has_include(<xxh_x86dispatch.h>)
// Picks AVX2 at run time. Not every packager builds it.
#include <xxh_x86dispatch.h>
#endif

namespace secateur {

uint64_t Hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

uint64_t Mix(uint64_t first, uint64_t second) {
  const uint64_t pair[] = {first, second};
  return XXH3_64bits(pair, sizeof pair);
}

}  // namespace secateur
