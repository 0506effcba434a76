#pragma once

#include <span>
#include <string_view>

namespace secateur {

// A file that the build put into the binary (see secateur_embed in cmake/targets.cmake).
struct EmbeddedFile {
  std::string_view name;
  std::string_view contents;
};

}  // namespace secateur
