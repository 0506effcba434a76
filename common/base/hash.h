#pragma once

#include <cstdint>
#include <string_view>

namespace secateur {

// XXH3: the same in every process and release, so it may be stored. Not for secrets.
uint64_t Hash(std::string_view bytes);

// One hash for a sequence: Mix(Mix(a, b), c).
uint64_t Mix(uint64_t first, uint64_t second);

}  // namespace secateur
