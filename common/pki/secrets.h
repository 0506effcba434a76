#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace secateur::pki {

// From the system's secure source. Both abort if it fails.
std::string RandomHex(size_t bytes);
int64_t RandomPositive();

// In hex.
std::string Sha256(std::string_view bytes);

}  // namespace secateur::pki
