#pragma once

#include <optional>
#include <string_view>

namespace secateur::codec {

enum class Coding { kIdentity, kGzip, kDeflate, kBrotli, kZstd };

// Reads a Content-Encoding value; empty is kIdentity. Nullopt for an unknown coding, or several.
std::optional<Coding> ParseCoding(std::string_view content_encoding);

}  // namespace secateur::codec
