#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace secateur {

// "57,136".
std::string Thousands(int64_t count);

// "1 host", "1,200 hosts". The plural is `noun` and an s.
std::string Counted(int64_t count, std::string_view noun);

}  // namespace secateur
